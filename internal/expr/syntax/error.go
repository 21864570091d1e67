package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/names"
)

// ErrTooLarge is wrapped by the error for an expression that is too long or too deep.
var ErrTooLarge = errors.New("filter exceeds a limit")

// An Error is an expression that cannot be parsed, built or bound.
type Error struct {
	// Text is the text that was parsed, or the printed form of the built part at fault.
	// It is empty if the fault has no place.
	Text string
	// Pos is the byte offset of the fault in Text.
	Pos int
	// Msg says what is wrong and what was expected.
	Msg string
	// Err is the cause, if there is one: ErrTooLarge, or the error that binding got for a column.
	Err error
	// Clause names the part of a query that Text is, such as "select". Empty means "filter".
	Clause string
}

// Error returns Msg and, on two more lines, the text around the fault with a mark below it.
func (e *Error) Error() string {
	clause := cmp.Or(e.Clause, "filter")
	if e.Text == "" {
		return clause + ": " + e.Msg
	}
	const around = 50
	pos := min(max(e.Pos, 0), len(e.Text))
	from, to := max(pos-around, 0), min(pos+around, len(e.Text))
	before, after := excerpt(e.Text[from:pos]), excerpt(e.Text[pos:to])
	if from > 0 {
		before = "..." + before
	}
	if to < len(e.Text) {
		after += "..."
	}
	return fmt.Sprintf("%s, at character %d: %s\n  %s%s\n  %s^", clause, utf8.RuneCountInString(e.Text[:pos])+1,
		e.Msg, before, after, strings.Repeat(" ", utf8.RuneCountInString(before)))
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// excerpt puts some text on one line. Its ends may cut a character in two.
func excerpt(text string) string {
	return display.Printable(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, strings.ToValidUTF8(text, "")))
}

// Errorf returns an error that points at n. The operand of %w is its cause.
func (n *Node) Errorf(format string, args ...any) *Error { return n.ErrorAt(n, format, args...) }

// ErrorAt is [Node.Errorf] for an operand of n. If that was built, the error shows it within n.
func (n *Node) ErrorAt(operand *Node, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	e := &Error{Msg: err.Error(), Err: errors.Unwrap(err)}
	if s := operand.source; s != nil && s.text != "" {
		e.Text, e.Pos, e.Clause = s.text, int(operand.pos), s.clause
		if operand.Form == Column && errors.Is(err, names.ErrUnknown) {
			e.Msg += operand.quotingHint()
		}
	} else if e.Text = n.String(); n.Form < Arithmetic || operand != n.Args()[0] {
		e.Pos = max(0, strings.LastIndex(e.Text, operand.String()))
	}
	return e
}

// IsAtFault reports whether e points into n, which may be nil.
func (n *Node) IsAtFault(e *Error) (found bool) {
	if n == nil || n.Err() != nil || e.Text == "" {
		return false
	}
	n.Walk(func(part *Node) bool {
		found = found || part.source != nil && part.source.text == e.Text
		return !found
	})
	return found || strings.Contains(n.String(), e.Text) // it was built
}

// quotingHint says what may have been meant by a parsed name that no column has.
func (n *Node) quotingHint() string {
	before := n.source.text[:n.pos]
	after, isBare := strings.CutPrefix(n.source.text[n.pos:], n.Text)
	switch {
	case isBare && (strings.HasPrefix(after, "-") || strings.HasSuffix(before, "-")):
		return " (a name with a hyphen goes in double quotes)"
	case isBare && (strings.HasPrefix(after, "/") || strings.HasSuffix(before, "/")):
		return " (a name with a slash goes in double quotes)"
	case n.flags&compared != 0:
		return " (a string, time or duration goes in single quotes)"
	}
	return ""
}
