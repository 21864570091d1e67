package jinja

import (
	"strings"
	"testing"
)

var names = Names{"i": Int(7), "u": Text("a/b"), "f": Function("<{{c}}>"), "self": Function("{{self()}}"), "twice": Function("{{c}}{{c}}")}

func render(text string) (string, error) {
	t, err := Parse(text)
	if err != nil {
		return "", err
	}
	out, err := t.Append(nil, names)
	return string(out), err
}

var results = map[string]string{
	"plain } {":                      "plain } {",
	"{{u}}/{{ i }}.0":                "a/b/7.0",
	"{{(i + 1) * 1000 - 2 * 3}}":     "7994",
	"{{10 - 3 - 2}} {{ -i // 2 }}":   "5 -4",
	"{{ -i % 3}} {{i % -3}}":         "2 -2",
	"{{f(c='x') ~ i * 2 + u}}":       "<x>14a/b",
	`{{ f(c=f(c="}}"), d=i + 1,) }}`: "<<}}>>",
}

var refusals = map[string]string{
	"{{i|string}}": "|string", "{{i / 2}}": `"/"`, "{{i ** 2}}": `"*"`, "{{u.upper()}}": "attribute", "{{1.5}}": "fraction", "{{i if i else 0}}": `"if"`,
	"{% if i %}": "statements", "{{- i}}": "white space", "{{i": "ends", "{{j}}": `"j"`, "{{f}}": "must be called", "{{u()}}": "cannot be called",
	"{{f(1)}}": "name=value", "{{self()}}": `"self"`, "{{i // 0}}": "zero", "{{'%03d' % i}}": "on text", "{{9223372036854775807 + 1}}": "64 bits",
	"{{" + strings.Repeat("(", 1000):                                             "operations",
	"{{" + strings.Repeat("twice(c=", 20) + "u" + strings.Repeat(")", 20) + "}}": "bytes",
}

func TestRender(t *testing.T) {
	for text, want := range results {
		if got, err := render(text); got != want {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
	for text, word := range refusals {
		if got, err := render(text); err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("%.40s gives %q, %v", text, got, err)
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, seeds := range []map[string]string{results, refusals} {
		for text := range seeds {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := render(text); len(got) > maxBytes || err == nil && !strings.Contains(text, "{{") && got != text {
			t.Errorf("%q gives %q", text, got)
		}
	})
}
