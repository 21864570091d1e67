package cli

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/zarrq/zarrq/filter"
)

// messageWord matches quoted text, a path or a name as a whole, so that no part of one is taken for a Go name.
var messageWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B'[^']*'\B|[\pL\w/\\-]+(?:\.[\pL\w/\\-]+)*`)
})

// NoteFlags tells the console which flags were given, so that no message advises one of them.
func (c *Console) NoteFlags(flags *pflag.FlagSet) { c.flags = flags }

// given returns a flag, spelt with its hyphens, if it is on the command line.
func (c *Console) given(flag string) *pflag.Flag {
	if name, ok := strings.CutPrefix(flag, "--"); ok && c.flags != nil && c.flags.Changed(name) {
		return c.flags.Lookup(name)
	}
	return nil
}

// withFlags returns a message of the library with flags in place of Go names. Of the flags
// that were given, a switch loses the clause that advises it, and "with --flag" asks for another value.
func (c *Console) withFlags(message string) string {
	out, done := "", 0
	for _, at := range messageWord().FindAllStringIndex(message, -1) {
		name := message[at[0]:at[1]]
		for _, prefix := range [...]string{"reader.", "zarr.", "cloud."} {
			name = strings.TrimPrefix(name, prefix)
		}
		flag, ok := c.flagOf[name]
		if !ok || at[0] < done {
			continue
		}
		out, done = out+message[done:at[0]], at[1]
		given, clause := c.given(flag), strings.LastIndex(out, "; ")
		switch {
		case given == nil:
		case given.Value.String() == "true" && clause >= 0 && !strings.ContainsAny(out[clause:], `:"`):
			out, flag = out[:clause], ""
			done += strings.IndexAny(message[done:]+";", ":;")
		case given.NoOptDefVal == "" && strings.HasSuffix(out, " with "):
			flag = "another value of " + flag
		}
		out += flag
	}
	return out + message[done:]
}

// WithLines returns err, to be shown as these lines.
func WithLines(err error, lines []string) error { return linesError{err, lines} }

type linesError struct {
	error
	lines []string
}

func (e linesError) Unwrap() error { return e.error }

// errorLines returns the message of err and, for a fault in a query's text, the
// two lines that point at it. Any other line feed is part of the message.
func errorLines(err error) (message string, pointer []string) {
	if e, ok := errors.AsType[linesError](err); ok && len(e.lines) > 0 {
		for _, line := range e.lines[1:] {
			pointer = append(pointer, "  "+line) // so that quoted text cannot pass for a message
		}
		return e.lines[0], pointer
	}
	message = err.Error()
	if syntax, ok := errors.AsType[*filter.Error](err); ok && syntax.Text != "" {
		whole := syntax.Error()
		if lines := strings.Split(whole, "\n"); len(lines) > 2 && strings.Contains(message, whole) {
			pointer = lines[len(lines)-2:]
			message = strings.Replace(message, whole, strings.Join(lines[:len(lines)-2], "\n"), 1)
		}
	}
	return strings.TrimSpace(unjoin(message, err)), pointer
}

// unjoin puts semicolons for the line feeds that [errors.Join] put into the message of err.
func unjoin(message string, err error) string {
	switch err := err.(type) { //nolint:errorlint // this walks the tree
	case interface{ Unwrap() error }:
		return unjoin(message, err.Unwrap())
	case interface{ Unwrap() []error }:
		var parts []string
		for _, part := range err.Unwrap() {
			parts = append(parts, part.Error())
		}
		message = strings.Replace(message, strings.Join(parts, "\n"), strings.Join(parts, "; "), 1)
		for _, part := range err.Unwrap() {
			message = unjoin(message, part)
		}
	}
	return message
}
