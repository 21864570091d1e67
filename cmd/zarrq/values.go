package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/reader"
)

// A byteSize is a flag such as 512MiB.
type byteSize int64

// maxByteSize leaves room to add to a size without overflow.
const maxByteSize = 1 << 60

var byteUnits = map[string]float64{
	"": 1, "b": 1,
	"k": 1 << 10, "kib": 1 << 10, "kb": 1e3,
	"m": 1 << 20, "mib": 1 << 20, "mb": 1e6,
	"g": 1 << 30, "gib": 1 << 30, "gb": 1e9,
	"t": 1 << 40, "tib": 1 << 40, "tb": 1e12,
}

func (s *byteSize) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	unit := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	size := number * byteUnits[strings.TrimSpace(unit)]
	if err != nil || size < 1 || size > maxByteSize {
		return errors.New("expected a size such as 512MiB or 2GB")
	}
	*s = byteSize(size)
	return nil
}

func (s *byteSize) String() string {
	if *s%(1<<20) == 0 {
		return fmt.Sprintf("%dMiB", *s>>20)
	}
	return fmt.Sprintf("%dB", *s)
}

func (*byteSize) Type() string { return "size" }

// A count is a flag that takes a whole number, and knows if it was given.
type count struct {
	least, value int64
	given        bool
}

func (c *count) Set(text string) error {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < c.least {
		return fmt.Errorf("expected a whole number, %d or more", c.least)
	}
	c.value, c.given = value, true
	return nil
}

func (c *count) String() string { return strconv.FormatInt(c.value, 10) }
func (*count) Type() string     { return "int" }

// A single is a flag of text that a script or a habit could get wrong unnoticed:
// it takes no empty value, and no second one in place of the first.
type single struct{ value *string }

func (s single) Set(text string) error {
	switch {
	case text == "":
		return errors.New("expected a value")
	case *s.value != "" && *s.value != text: // shell completion parses a line twice
		return errors.New("it may be given only once")
	}
	*s.value = text
	return nil
}

func (s single) String() string { return *s.value }
func (single) Type() string     { return "string" }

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

// A choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

// choiceFlag adds a flag whose default is the present value.
func choiceFlag(cmd *cobra.Command, value *string, name, short, usage string, words ...string) {
	cmd.Flags().VarP(choice{value, words}, name, short, usage+": "+strings.Join(words, ", "))
	completeFlags(cmd, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp), name)
}

func (c choice) Set(text string) error {
	text = strings.ToLower(text)
	if !slices.Contains(c.words, text) {
		return fmt.Errorf("expected one of %s", strings.Join(c.words, ", "))
	}
	*c.value = text
	return nil
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "word" }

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
