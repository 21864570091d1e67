package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/zarrtest"
)

func TestGoNamesBecomeFlags(t *testing.T) {
	for message, want := range map[string]string{
		"raise it (WithMemory), or set Query.From.":        "raise it (--memory), or set --from.",
		"the store's index: Dataset.UpdateIndex; it's old": `the store's index: "zarrq index update"; it's old`,
		"try cloud.WithAnonymous: no":                      "try --anonymous: no",
		`"a\" WithRaw" and 'Query.From' need WithRaw`:      `"a\" WithRaw" and 'Query.From' need --raw`,
		"/data/WithMemory WithMemory.zarr WithIndexes":     "/data/WithMemory WithMemory.zarr WithIndexes",
	} {
		var said strings.Builder
		newConsole(nil, &said).Fail(errors.New(message))
		if got := said.String(); got != "zarrq: "+want+"\n" {
			t.Errorf("%s\n got %s\nwant %s", message, got, want)
		}
	}
}

func TestAnErrorIsOneLineAndItsPointer(t *testing.T) {
	syntax := &filter.Error{Text: "WithRaw > b", Pos: 10, Msg: "no b\nwarning: forged"}
	first, _, _ := strings.Cut(syntax.Error(), "no b")
	for want, err := range map[string]error{
		"zarrq: x: " + first + "no b\\nwarning: forged; try --from\n  WithRaw > b\n            ^\n": fmt.Errorf("x: %w; try Query.From", syntax),
		"zarrq: x: a\\nb; c\n": fmt.Errorf("x: %w", errors.Join(errors.New("a\nb"), errors.New("c"))),
	} {
		var got strings.Builder
		newConsole(nil, &got).Fail(err)
		if got.String() != want {
			t.Errorf("got\n%swant\n%s", &got, want)
		}
	}
}

func TestStoredNamesCannotDriveTheTerminal(t *testing.T) {
	writeStore(t,
		zarrtest.Array{Name: "v", Dims: []string{"d\nwarning: forged"}, Values: []int32{1}},
		zarrtest.Array{Name: "w", Dims: []string{"y\u009b31m"}, Values: []int32{1}})
	for _, args := range [][]string{
		{"query", "s.zarr", "--select", "nosuch"},
		{"query", "s.zarr", "--select", "v,w"},
		{"query", "s.zarr", "--where", "nosuch = 1"},
		{"query", "s.zarr", "--from", "v"},
		{"explain", "s.zarr", "--from", "v"},
		{"info", "s.zarr"},
		{"__complete", "query", "s.zarr", "--select", ""},
	} {
		r := call(t, args...)
		if text := "\n" + r.out + "\n" + r.err; strings.Contains(text, "\nwarning: forged") || strings.Contains(text, "\u009b") {
			t.Errorf("%q shows %q", args, text)
		}
	}
}
