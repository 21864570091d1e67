package display

import "testing"

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`°C 東京 "a\b"`:                     `°C 東京 "a\b"`,
		"a\nwarning: b\r\t":               `a\nwarning: b\r\t`,
		"\x00\x1b[2J\x7f\u0085\u009b":     `\u0000\u001b[2J\u007f\u0085\u009b`,
		"\u061c\u200f\u2028\u202e\u2069é": `\u061c\u200f\u2028\u202e\u2069é`,
		"\x9b31m":                         "\ufffd31m",
	} {
		if got := Printable(text); got != want || Printable(got) != got {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
}
