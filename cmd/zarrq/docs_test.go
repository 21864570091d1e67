package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func reference() string {
	return strings.ReplaceAll(string(must(os.ReadFile(filepath.Join(checkout, "docs", "command.md")))), "\r\n", "\n")
}

func TestReferenceNamesEveryCommandAndFlag(t *testing.T) {
	text := reference()
	known := map[string]bool{"help": true, "version": true}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !strings.Contains(text, cmd.CommandPath()) || cmd.Example == "" {
			t.Errorf("%s is not in the reference, or its help has no example", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			known[f.Name] = true
			name := "`--" + f.Name
			if f.Shorthand != "" {
				name = "`-" + f.Shorthand + "`, " + name
			}
			if !strings.Contains(text, "| "+name+"`") && !strings.Contains(text, "| "+name+" ") {
				t.Errorf("no table in the reference has a row for %s` of %s", name, cmd.CommandPath())
			}
		})
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(new(app).rootCommand())
	for _, match := range regexp.MustCompile(`--([a-z][a-z-]+)`).FindAllStringSubmatch(text, -1) {
		if !known[match[1]] {
			t.Errorf("the reference names --%s, which no command takes", match[1])
		}
	}
}

// TestReferenceExamples runs each command in a console block, in order. If
// output stands below it, that must be what it prints.
func TestReferenceExamples(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.CopyFS("coads_climatology.zarr", os.DirFS(coads)))
	server := httptest.NewServer(http.FileServer(http.Dir(".")))
	defer server.Close()

	word := regexp.MustCompile(`"[^"]*"|\S+`)
	ran := 0
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(reference(), -1) {
		for _, example := range strings.Split(block[1], "\n$ ")[1:] {
			line, want, _ := strings.Cut(strings.ReplaceAll(example, "\\\n", ""), "\n")
			args := word.FindAllString(strings.ReplaceAll(line, "https://example.org", server.URL), -1)
			for i := range args {
				args[i] = strings.Trim(args[i], `"`)
			}
			r := call(t, args[1:]...)
			got := strings.TrimSuffix(r.err+r.out, "\n")
			if failure := strings.HasPrefix(want, "zarrq: "); args[0] != "zarrq" || (r.code != exitOK) != failure || want != "" && got != want {
				t.Errorf("%s\ngives exit %d and\n%s\nwant\n%s", line, r.code, got, want)
			}
			ran++
		}
	}
	if ran == 0 {
		t.Error("the reference has no examples")
	}
}
