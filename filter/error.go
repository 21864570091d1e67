package filter

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/names"
)

var (
	// ErrUnknownColumn is wrapped by the error for a name that matches no column, or several.
	ErrUnknownColumn = names.ErrUnknown
	// ErrTooLarge is wrapped by the error for a filter that is too long or too deep.
	ErrTooLarge = errors.New("filter exceeds a limit")
)

// An Error is a filter that cannot be parsed, built or bound.
type Error struct {
	// Text is the filter as it was parsed, or the printed form of the built term at fault.
	// It is empty if the fault has no place.
	Text string
	// Pos is the byte offset of the fault in Text.
	Pos int
	// Msg says what is wrong and what was expected.
	Msg string
	// Err is the cause, if there is one: ErrTooLarge, or the error that Bind got for a column.
	Err error
}

// Error returns Msg and, on two more lines, the text around the fault with a mark below it.
func (e *Error) Error() string {
	if e.Text == "" {
		return "filter: " + e.Msg
	}
	const around = 50
	pos := min(max(e.Pos, 0), len(e.Text))
	from, to := max(pos-around, 0), min(pos+around, len(e.Text))
	before, after := printable(e.Text[from:pos]), printable(e.Text[pos:to])
	if from > 0 {
		before = "..." + before
	}
	if to < len(e.Text) {
		after += "..."
	}
	return fmt.Sprintf("filter, at character %d: %s\n  %s%s\n  %s^", utf8.RuneCountInString(e.Text[:pos])+1,
		e.Msg, before, after, strings.Repeat(" ", utf8.RuneCountInString(before)))
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// printable keeps an excerpt on one line, and keeps control codes from a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, strings.ToValidUTF8(text, ""))
}

// errorAt returns an error that points at an operand of the test s.
func (s *syntax) errorAt(o operand, format string, args ...any) *Error {
	e := &Error{Text: s.source, Pos: o.pos, Msg: fmt.Sprintf(format, args...)}
	if e.Text == "" {
		e.Text = s.String()
		e.Pos = max(0, strings.LastIndex(e.Text, o.String()))
		if o == s.args[0] {
			e.Pos = 0
		}
	}
	return e
}
