// Package display makes text fit to show on a terminal.
package display

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable returns text with an escape in place of each character that would
// drive a terminal, or break or reorder a line: \n, \r, \t, or the form \u001b.
// Bytes that are not UTF-8 become U+FFFD. The escapes are also JSON's, and a
// second call changes nothing.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	return string(AppendPrintable(nil, text))
}

// AppendPrintable appends what [Printable] returns.
func AppendPrintable(dst []byte, text string) []byte {
	const digits = "0123456789abcdef"
	for _, r := range text {
		switch {
		case !needsEscape(r):
			dst = utf8.AppendRune(dst, r)
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', digits[r>>12], digits[r>>8&15], digits[r>>4&15], digits[r&15])
		}
	}
	return dst
}

func needsEscape(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r)
}
