package filter_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
)

// A file of cases has lines of three kinds, and comments that start with #:
//
//	given NAME (TYPE, OPTION...): CELL, CELL...
//	FILTER -> RESULT
//	select VALUE -> CELL, CELL... [(TYPE)]
//
// A blank line forgets the columns. RESULT is "error: TEXT", or the passing
// cells of the first column ("nothing" if none) followed by "; warns CODE" or
// "; warns CODE: TEXT" for each warning. TEXT must be a part of the message.
func TestCases(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/*.txt")) {
		runCases(t, path, strings.Split(string(must(os.ReadFile(path))), "\n"))
	}
}

func TestManual(t *testing.T) {
	runManual(t, "../docs/expressions.md")
	text := runManual(t, "../docs/filters.md")
	if _, err := filter.Parse("lat BETWEEN 35 OR 60"); err == nil || !strings.Contains(text, err.Error()) {
		t.Errorf("the manual does not show the error\n%v", err)
	}
}

// runManual runs the examples of a page, and returns its text.
func runManual(t *testing.T, path string) string {
	text := strings.ReplaceAll(string(must(os.ReadFile(path))), "\r", "")
	lines, inside := strings.Split(text, "\n"), false
	for i, line := range lines {
		if strings.HasPrefix(line, "```") {
			inside, lines[i] = line == "```example", ""
		} else if !inside {
			lines[i] = ""
		}
	}
	runCases(t, path, lines)
	return text
}

var givenLine = regexp.MustCompile(`^given (.+?) \((.+?)\):\s*(.*)$`)

func runCases(t *testing.T, path string, lines []string) {
	var table testTable
	count := 0
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if m := givenLine.FindStringSubmatch(line); m != nil {
			cells := slices.DeleteFunc(strings.Split(m[3], ", "), func(cell string) bool { return cell == "" })
			table = append(table, newColumn(m[1], m[2], cells))
		} else if line == "" {
			table = nil
		} else if line[0] != '#' {
			count++
			text, want, _ := strings.Cut(line, " -> ")
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(path), i+1), func(t *testing.T) { runCase(t, table, strings.TrimSpace(text), want) })
		}
	}
	if count == 0 {
		t.Errorf("%s has no cases", path)
	}
}

func runCase(t *testing.T, table testTable, text, want string) {
	if value, ok := strings.CutPrefix(text, "select "); ok {
		runValueCase(t, table, value, want)
		return
	}
	e, err := filter.Parse(text)
	var bound *filter.Binding
	if err == nil {
		checkRoundTrip(t, e)
		bound, err = filter.Bind(e, table.describe)
	}
	if part, wantError := strings.CutPrefix(want, "error: "); wantError || err != nil {
		if e, ok := errors.AsType[*filter.Error](err); !ok || !wantError || !strings.Contains(e.Msg, part) || e.Text != text {
			t.Fatalf("%s\nwant %s\ngot %v", text, want, err)
		}
		return
	}
	var cells []string
	for i, pass := range table.passes(t, bound.Root) {
		if pass {
			cells = append(cells, table[0].cells[i])
		}
	}
	if cells == nil {
		cells = []string{"nothing"}
	}
	wants := strings.Split(want, "; warns ")
	ok := wants[0] == strings.Join(cells, ", ") && len(wants) == 1+len(bound.Warnings)
	for i := 1; ok && i < len(wants); i++ {
		code, part, _ := strings.Cut(wants[i], ": ")
		ok = bound.Warnings[i-1].Code == code && strings.Contains(bound.Warnings[i-1].Message, part)
	}
	if !ok {
		t.Errorf("%s\nwant %s\ngot  %s %q", text, want, strings.Join(cells, ", "), bound.Warnings)
	}
}
