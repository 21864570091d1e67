package location

import (
	"path/filepath"
	"testing"
)

func TestRedact(t *testing.T) {
	for loc, want := range map[string]string{
		"a?b@c#d":                      "a?b@c#d",
		"https://h/s.zarr?sig=x#y":     "https://h/s.zarr",
		"https://me:x@h:1/s@2?a=b@c":   "https://h:1/s@2",
		"https://h?a=b@c/d":            "https://h",
		"s3://id:x/y+z@bucket/s?sig=x": "s3://bucket/s",
		"https://me:x?y@h/s":           "https://",
		"https://me:x%zz@h/%zz?sig=x":  "https://h/%zz",
		"file:///a/b":                  "file:///a/b",
	} {
		if got := Redact(loc); got != want {
			t.Errorf("Redact(%q) = %q, want %q", loc, got, want)
		}
	}
}

func TestAddSuffix(t *testing.T) {
	here, err := filepath.Abs(".")
	if err != nil {
		t.Fatal(err)
	}
	for loc, want := range map[string]string{
		"a/s.zarr//":            "a/s.zarr.idx",
		"a?b":                   "a?b.idx",
		"./":                    here + ".idx",
		"/":                     "/.idx",
		"https://h/s.zarr/?a=/": "https://h/s.zarr.idx?a=/",
		"https://h.example?a":   "https://h.example/.idx?a",
		"s3://bucket/":          "s3://bucket/.idx",
		"file:///s":             "file:///s.idx",
	} {
		if got := AddSuffix(loc, ".idx"); got != want {
			t.Errorf("AddSuffix(%q) = %q, want %q", loc, got, want)
		}
	}
}

func TestLocalPath(t *testing.T) {
	for loc, want := range map[string]string{
		"a/b": "a/b", "c://d": "c://d", "./a://b": "./a://b",
		"FILE:///a%20b": filepath.FromSlash("/a b"), "file://localhost/a": filepath.FromSlash("/a"),
		"file://host/a": "", "http://h/a": "",
	} {
		if got, ok := LocalPath(loc); got != want || ok != (want != "") {
			t.Errorf("LocalPath(%q) = %q, %t", loc, got, ok)
		}
	}
}

func TestCheckKey(t *testing.T) {
	for key, good := range map[string]bool{
		"a": true, "a/.zarray": true, "a..b/...": true, `a\b`: true,
		"": false, ".": false, "..": false, "/a": false, "a/": false, "a//b": false, "a/../b": false, `a\..\b`: false, "a\x00b": false,
	} {
		if err := CheckKey(key); (err == nil) != good {
			t.Errorf("CheckKey(%q) = %v", key, err)
		}
	}
}
