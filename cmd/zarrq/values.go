package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/reader"
)

// A partition is the flag I/N.
type partition reader.Partition

func (p *partition) Set(text string) error {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	parts, partsErr := strconv.Atoi(second)
	if indexErr != nil || partsErr != nil || index < 0 || index >= parts {
		return errors.New("expected I/N with I from 0 to N-1, such as 0/4")
	}
	*p = partition{Index: index, Count: parts}
	return nil
}

func (p *partition) String() string {
	if p.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", p.Index, p.Count)
}

func (*partition) Type() string { return "partition" }

// A nameList is a flag of names between commas, which may be repeated. A name
// keeps its double quotes, and with them its spaces and commas.
type nameList []string

func (l *nameList) Set(text string) error {
	if text == "" {
		return nil
	}
	start, quoted := 0, false
	for i, r := range text + "," {
		if r == '"' {
			quoted = !quoted
		} else if r == ',' && !quoted {
			*l, start = append(*l, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if quoted {
		return errors.New("a quote is not closed")
	}
	return nil
}

func (l *nameList) String() string { return strings.Join(*l, ",") }
func (*nameList) Type() string     { return "strings" }

// unquoted returns the names themselves.
func (l *nameList) unquoted() []string {
	names := slices.Clone(*l)
	for i, name := range names {
		if strings.HasPrefix(name, `"`) && strings.HasSuffix(name, `"`) {
			names[i] = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
	}
	return names
}
