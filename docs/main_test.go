package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"log"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// TestMain moves to the module's root, where the manual's paths start.
func TestMain(m *testing.M) {
	if err := os.Chdir(".."); err != nil {
		log.Fatal(err)
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(name string) string {
	return strings.ReplaceAll(string(must(os.ReadFile(name))), "\r\n", "\n")
}

// pages returns the manual's files.
func pages() []string {
	return append(must(fs.Glob(os.DirFS("."), "docs/*.md")), "README.md")
}

// fenced matches a block of code, and captures its language and its lines.
var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func prose(page string) string { return fenced.ReplaceAllString(read(page), "") }

type goFile struct {
	*ast.File
	dir, text string
	isTest    bool
}

// goFiles returns what the go command compiles on any platform, in every module of the checkout.
var goFiles = sync.OnceValue(func() (files []goFile) {
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go"):
			return nil
		}
		text := read(name)
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		if !strings.HasPrefix(text, "//go:build ignore") {
			files = append(files, goFile{file, path.Dir(filepath.ToSlash(name)), text, strings.HasSuffix(name, "_test.go")})
		}
		return err
	})
	return must(files, err)
})
