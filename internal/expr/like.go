package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// A pattern tests text against a LIKE pattern that no range expresses.
type pattern struct {
	// segments are the parts between % signs.
	segments []segment
	not      bool
}

// A segment is pieces of plain text, with one character of any kind between each two.
type segment []string

func like(s *Node, x *subject, not bool) (predicate, error) {
	switch o := s.Args()[1]; {
	case x.class != textClass:
		return nil, s.ErrorAt(s.Args()[0], "LIKE expects text, but %s", x.holds())
	case o.Form == syntax.Null:
		return x.within(false), nil
	case o.Form != syntax.String:
		return nil, s.ErrorAt(o, "expected a pattern in single quotes, found %s", o.Brief())
	}
	escape := rune(-1)
	if len(s.Args()) > 2 {
		o := s.Args()[2]
		if o.Form != syntax.String || utf8.RuneCountInString(o.Text) != 1 {
			return nil, s.ErrorAt(o, "expected one character in single quotes, found %s", o.Brief())
		}
		escape, _ = utf8.DecodeRuneInString(o.Text)
	}
	segments, ok := splitPattern(s.Args()[1].Text, escape)
	if !ok {
		return nil, s.ErrorAt(s.Args()[1], "the pattern ends in its escape character: expected a character after it")
	}
	start := segments[0][0]
	if len(segments) == 1 && len(segments[0]) == 1 {
		return x.within(not, x.domain.At(valueset.Key{S: start})), nil
	}
	prefix := x.within(not, valueset.Prefix(start))
	if len(segments) == 2 && len(segments[0]) == 1 && segments[1].isEmpty() {
		return prefix, nil
	}
	return join(OpAnd.under(not), prefix, &pattern{segments, not}), nil
}

func splitPattern(text string, escape rune) (segments []segment, ok bool) {
	var current segment
	var piece strings.Builder
	escaped := false
	for _, r := range text {
		switch {
		case !escaped && r == escape:
			escaped = true
		case escaped || r != '%' && r != '_':
			piece.WriteRune(r)
			escaped = false
		default:
			current = append(current, piece.String())
			if piece.Reset(); r == '%' {
				if len(segments) == 0 || !current.isEmpty() {
					segments = append(segments, current)
				}
				current = nil
			}
		}
	}
	return append(segments, append(current, piece.String())), !escaped
}

func (g segment) isEmpty() bool { return len(g) == 1 && g[0] == "" }

// cutPrefix returns what follows a match of g at the start of text.
func (g segment) cutPrefix(text string) (rest string, ok bool) {
	for i, piece := range g {
		if i > 0 {
			if text == "" {
				return "", false
			}
			_, size := utf8.DecodeRuneInString(text)
			text = text[size:]
		}
		if text, ok = strings.CutPrefix(text, piece); !ok {
			return "", false
		}
	}
	return text, true
}

// cut returns what follows the first match of g in text.
func (g segment) cut(text string) (rest string, ok bool) {
	for {
		i := strings.Index(text, g[0])
		if i < 0 {
			return "", false
		}
		if rest, ok = g.cutPrefix(text[i:]); ok || i == len(text) {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		text = text[i+size:]
	}
}

func (g segment) isSuffixOf(text string) (ok bool) {
	for i := len(g) - 1; ; i-- {
		if text, ok = strings.CutSuffix(text, g[i]); !ok || i == 0 {
			return ok
		}
		if text == "" {
			return false
		}
		_, size := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-size]
	}
}

// matches takes the first match of each segment, which leaves the most for the rest, so it never backtracks.
func (p *pattern) matches(text string) bool {
	text, ok := p.segments[0].cutPrefix(text)
	last := len(p.segments) - 1
	if last == 0 {
		return ok && text == ""
	}
	for i := 1; ok && i < last; i++ {
		text, ok = p.segments[i].cut(text)
	}
	return ok && p.segments[last].isSuffixOf(text)
}

func (p *pattern) test(dst []byte, values vec.Vector, _ bool) {
	match.Each(dst, values.Text, func(text string) bool { return p.matches(text) != p.not })
	match.DropNulls(dst, values.Valid)
}
