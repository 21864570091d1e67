// Package lex splits expressions into tokens. It understands the
// characters that word processors and web pages put in place of plain ones.
package lex

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Kind is the class of a token.
type Kind uint8

// The kinds. A keyword is a Name, and a number's sign is a Symbol.
// Names that are joined by dots make one QuotedName.
const (
	EOF Kind = iota
	Name
	QuotedName
	Number
	String
	Symbol // ( ) , + - * / % & = != < <= > >=
)

// A Token is the bytes [Pos, End) of the text.
type Token struct {
	Kind Kind
	// Text is without quotes, and a symbol has its usual spelling: "=" for "==", "!=" for "<>".
	Text     string
	Pos, End int
}

// Is reports whether t is this symbol, or this keyword in any letter case.
func (t Token) Is(word string) bool {
	return (t.Kind == Name || t.Kind == Symbol) && len(t.Text) == len(word) && strings.EqualFold(t.Text, word)
}

// An Error is text that makes no token.
type Error struct {
	Pos int // byte offset
	Msg string
}

func (e *Error) Error() string { return fmt.Sprintf("%s, at byte %d", e.Msg, e.Pos) }

// Next returns the first token at or after byte pos. An error is an [*Error].
func Next(text string, pos int) (Token, error) {
	t, err := single(text, pos)
	if err != nil || t.Kind != Name && t.Kind != QuotedName || !strings.HasPrefix(text[t.End:], ".") {
		return t, err
	}
	parts := []string{t.Text}
	for strings.HasPrefix(text[t.End:], ".") {
		start := t.End + 1
		part := Token{End: skip(text, start, isNameRune)}
		if part.Text = text[start:part.End]; part.Text == "" {
			if part, err = single(text, start); err != nil || part.Kind != QuotedName || part.Pos != start {
				return Token{}, &Error{start, "expected a name after the dot"}
			}
		}
		parts, t.End = append(parts, part.Text), part.End
	}
	return Token{QuotedName, strings.Join(parts, "."), t.Pos, t.End}, nil
}

// single is Next without the joining of names.
func single(text string, pos int) (Token, error) {
	pos = skip(text, pos, isSpace)
	if pos == len(text) {
		return Token{EOF, "", pos, pos}, nil
	}
	r, size := utf8.DecodeRuneInString(text[pos:])
	word := skip(text, pos, isNameRune)
	if end := numberEnd(text, pos); end > pos && end >= word {
		if rest := skip(text, end, func(r rune) bool { return r == '.' || isNameRune(r) }); rest > end {
			return Token{}, &Error{pos, "malformed number: expected digits, as in 2.5 or 1e-3"}
		}
		return Token{Number, Plain(text[pos:end]), pos, end}, nil
	}
	switch {
	case word > pos:
		return Token{Name, text[pos:word], pos, word}, nil
	case r == '\'' || strings.ContainsRune(curlySingle, r):
		return quoted(text, pos, String, "'", curlySingle)
	case r == '"' || strings.ContainsRune(curlyDouble, r):
		return quoted(text, pos, QuotedName, `"`, curlyDouble)
	case isMinus(r):
		return Token{Symbol, "-", pos, pos + size}, nil
	}
	switch {
	case strings.HasPrefix(text[pos:], "&&"):
		return Token{}, &Error{pos, "unexpected &&: write AND"}
	case strings.HasPrefix(text[pos:], "**"):
		return Token{}, &Error{pos, "unexpected **: write pow(x, y)"}
	case strings.HasPrefix(text[pos:], "::"):
		return Token{}, &Error{pos, "there are no casts: floor and round give whole numbers, and x * 1.0 a float"}
	}
	for _, s := range symbols {
		if strings.HasPrefix(text[pos:], s[0]) {
			return Token{Symbol, s[1], pos, pos + len(s[0])}, nil
		}
	}
	if r == utf8.RuneError && size == 1 {
		return Token{}, &Error{pos, notUTF8}
	}
	return Token{}, &Error{pos, fmt.Sprintf("unexpected %q%s", r, hints[r])}
}

const (
	curlySingle = "‘’‚"
	curlyDouble = "“”„"
	notUTF8     = "the text is not valid UTF-8"
)

// symbols pairs each spelling with the usual one. A spelling comes before its prefixes.
var symbols = [...][2]string{
	{",", ","}, {"(", "("}, {")", ")"}, {"==", "="}, {"=", "="}, {"!=", "!="}, {"<>", "!="}, {"<=", "<="},
	{">=", ">="}, {"<", "<"}, {">", ">"}, {"*", "*"}, {"+", "+"}, {"≠", "!="}, {"≤", "<="}, {"≥", ">="},
	{"/", "/"}, {"%", "%"}, {"&", "&"}, {"×", "*"}, {"÷", "/"},
}

var hints = map[rune]string{
	'^': ": write pow(x, y)",
	'|': ": write OR",
	'!': ": write NOT",
	'~': ": write NOT",
	'[': ": a list goes in round brackets",
	'`': ": a name goes in double quotes",
	'.': ": a name that starts with a dot goes in double quotes",
	':': ": a time goes in single quotes",
}

func skip(text string, pos int, in func(rune) bool) int {
	for i, r := range text[pos:] {
		if !in(r) {
			return pos + i
		}
	}
	return len(text)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isSpace(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r)
}

func isMinus(r rune) bool { return r == '-' || r == '−' || '‐' <= r && r <= '–' }

func isNameRune(r rune) bool {
	return r == '_' || unicode.IsDigit(r) || unicode.IsLetter(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// numberEnd returns the end of the number that starts at pos, or pos if there is none.
func numberEnd(text string, pos int) int {
	end := skip(text, pos, isDigit)
	if strings.HasPrefix(text[end:], ".") {
		if end = skip(text, end+1, isDigit); end == pos+1 {
			return pos
		}
	}
	if end == pos || end == len(text) || text[end] != 'e' && text[end] != 'E' {
		return end
	}
	exponent := end + 1
	if r, size := utf8.DecodeRuneInString(text[exponent:]); r == '+' || isMinus(r) {
		exponent += size
	}
	if last := skip(text, exponent, isDigit); last > exponent {
		return last
	}
	return end
}

// quoted reads up to the closing quote; a doubled quote stands for itself.
// Only a curly quote is closed by a curly one, so plain quotes can hold any text.
func quoted(text string, pos int, kind Kind, plain, curly string) (Token, error) {
	_, size := utf8.DecodeRuneInString(text[pos:])
	at, closers := pos+size, plain
	if size > 1 && strings.ContainsAny(text[at:], curly) {
		closers = curly
	}
	var before strings.Builder
	for {
		i := strings.IndexAny(text[at:], closers)
		if i < 0 {
			return Token{}, &Error{pos, "this quote is never closed: expected " + plain}
		}
		if !utf8.ValidString(text[at : at+i]) {
			return Token{}, &Error{pos, notUTF8}
		}
		_, size := utf8.DecodeRuneInString(text[at+i:])
		end := at + i + size
		if !strings.HasPrefix(text[end:], text[at+i:end]) {
			return Token{kind, before.String() + text[at:at+i], pos, end}, nil
		}
		before.WriteString(text[at:end])
		at = end + size
	}
}

// Plain replaces each kind of minus sign and of space by its ASCII form.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
			return r
		case isMinus(r):
			return '-'
		case isSpace(r):
			return ' '
		}
		return r
	}, text)
}

// IsReserved reports whether a filter never takes this bare word for a name.
func IsReserved(word string) bool {
	return isOneOf(word, "AND", "OR", "NOT", "BETWEEN", "IN", "IS", "LIKE", "NULL", "TRUE", "FALSE", "NAN", "INF", "INFINITY")
}

func isOneOf(word string, keywords ...string) bool {
	for _, k := range keywords {
		if (Token{Kind: Name, Text: word}).Is(k) {
			return true
		}
	}
	return false
}

// QuoteName returns name as a filter or a select list must spell it: in double quotes only if it needs them.
func QuoteName(name string) string {
	t, err := Next(name, 0)
	if err == nil && t.Kind == Name && t.Text == name && !IsReserved(name) && !isOneOf(name, "AS", "ASC", "DESC") {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteString returns text in single quotes.
func QuoteString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Clip shortens text that is too long to repeat in a message.
func Clip(text string) string {
	const most = 80
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
