package lex

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestScan(t *testing.T) {
	for text, want := range map[string]string{
		"count(*), 2m_t AS \"a\"\"b\"": `N:count Y:( Y:* Y:) Y:, N:2m_t N:AS Q:a"b`,
		"1e5 1e5x 2e .5 5. 1E−3 1e-x":  "D:1e5 N:1e5x N:2e D:.5 D:5. D:1E-3 N:1e Y:- N:x",
		"\ufeffa\u00a0<>\u200b−1":      "N:a Y:!= Y:- D:1",
		"a==b≥c<=d":                    "N:a Y:= N:b Y:>= N:c Y:<= N:d",
		"‘O'Hare’ 'it’s' “a b” ‘x'":    "S:O'Hare S:it’s Q:a b S:x",
		`a.b/c."d e".0%2&f`:            "Q:a.b Y:/ Q:c.d e.0 Y:% D:2 Y:& N:f",
		"'' ''''":                      "S: S:'",
	} {
		tokens, err := scan(text)
		if err != nil || tokens[len(tokens)-1] != (Token{EOF, "", len(text), len(text)}) {
			t.Fatalf("%s: %v, %v", text, tokens, err)
		}
		var got []string
		for _, token := range tokens[:len(tokens)-1] {
			got = append(got, fmt.Sprintf("%c:%s", "ENQDSY"[token.Kind], token.Text))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestErrorsHaveAPlace(t *testing.T) {
	for text, want := range map[string]int{"a 'b": 2, `é "b""`: 3, "a ; b": 2, "1.5x": 0, "a \xff": 2, "a '\xff'": 2, "a. b": 2, "a && b": 2} {
		_, err := scan(text)
		if e, ok := errors.AsType[*Error](err); !ok || e.Pos != want {
			t.Errorf("%q gave %v, want an error at %d", text, err, want)
		}
	}
}

func TestQuoteName(t *testing.T) {
	for name, want := range map[string]string{
		"t2m": "t2m", "2m_t": "2m_t", "höhe": "höhe", "year": "year",
		"": `""`, "0": `"0"`, "1e5": `"1e5"`, "Not": `"Not"`, "desc": `"desc"`, " a": `" a"`, `a"b`: `"a""b"`,
	} {
		if got := QuoteName(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// scan returns all the tokens of text, the last of which is EOF.
func scan(text string) (tokens []Token, err error) {
	for t := (Token{Kind: Symbol}); t.Kind != EOF; tokens = append(tokens, t) {
		if t, err = Next(text, t.End); err != nil {
			return nil, err
		}
	}
	return tokens, nil
}
