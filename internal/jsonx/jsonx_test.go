package jsonx

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"unicode/utf8"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		`[NaN, -NaN, nan, Infinity, -Infinity, inf, "NaN"]`: `[NaN,NaN,NaN,+Inf,-Inf,+Inf,"NaN"]`,
		`[1., .5, +2, 007, 1E2]`:                            `[1,0.5,2,7,100]`,
		`{"b": 1, "a": {}, "b": [true, null]}`:              `{"a":{},"b":[true,null]}`,
		"\"two\nlines\"\x1a":                                `"two\nlines"`,
		"\"\\ud83d\\ude00 \\ud83d\"":                        "\"😀 \ufffd\"",
	} {
		if v, err := Parse([]byte(text), 2); err != nil || Canonical(v) != want {
			t.Errorf("%s: got %s and error %v, want %s", text, Canonical(v), err, want)
		}
	}
	for _, text := range []string{``, `{`, `[1,]`, `[,1]`, `[1 2]`, `{"a":1,}`, `{a:1}`, `{"a" 1}`, `"a`, `"\x"`, `"\u12"`, `0x10`, `1_0`, `nul`, `{} {}`, `<html>`} {
		if v, err := Parse([]byte(text), 2); err == nil {
			t.Errorf("%s: got %s", text, Canonical(v))
		}
	}
	if _, err := Parse([]byte(`[{"a":[]}]`), 2); !errors.Is(err, ErrTooDeep) {
		t.Errorf("three levels: error %v", err)
	}
}

func TestUTF32(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, mark := range []string{"", "\ufeff"} {
			data, _ := binary.Append(nil, order, []rune(mark+`["😀"]`))
			if v, err := Parse(data, 1); err != nil || Canonical(v) != `["😀"]` {
				t.Errorf("%v with mark %q: got %v and error %v", order, mark, v, err)
			}
		}
	}
}

func TestInt(t *testing.T) {
	for v, want := range map[any]int64{json.Number("9007199254740993.0"): 1<<53 + 1, " -3 ": -3, json.Number("12e2"): 1200, "-0.0": 0} {
		if n, ok := Int(v); !ok || n != want {
			t.Errorf("%v: got %d, %v", v, n, ok)
		}
	}
	for _, v := range []any{nil, true, "", "1.5", "9007199254740993.5", "1e19", "1e999999999", "NaN", "4/2"} {
		if n, ok := Int(v); ok {
			t.Errorf("%v: got %d", v, n)
		}
	}
}

// FuzzParse checks that strict JSON reads as it does with encoding/json.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a": [1, -2.5e+3, true, null], "\u00e9\n": {"": "\ud83d\ude00\/"}}`))
	f.Add([]byte("\xff\xfe[\x00N\x00a\x00N\x00]\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := Parse(data, 10_000)
		if !json.Valid(data) || !utf8.Valid(data) {
			return
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err = errors.Join(err, decoder.Decode(&want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, want %#v: error %v", got, want, err)
		}
	})
}
