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

	"github.com/zarrq/zarrq/internal/cli"
)

func page(name string) string {
	return strings.ReplaceAll(string(must(os.ReadFile(name))), "\r\n", "\n")
}

func TestReferenceNamesEveryCommandAndFlag(t *testing.T) {
	text := page(filepath.Join(checkout, "docs", "command.md"))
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

// eachPage runs a subtest on the text of each page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, text string)) {
	for _, name := range append(must(filepath.Glob(filepath.Join(checkout, "docs", "*.md"))), filepath.Join(checkout, "README.md")) {
		t.Run(filepath.Base(name), func(t *testing.T) { test(t, page(name)) })
	}
}

// words splits a command line as a shell would, if it has only double quotes.
func words(line string) []string {
	list := regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(line, -1)
	for i := range list {
		list[i] = strings.Trim(list[i], `"`)
	}
	return list
}

// examples returns a page's commands, each with the output that stands below it: those
// of its console blocks, and of its tables that have a command at the head of a column of flags.
func examples(text string) (list []string) {
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(text, -1) {
		list = append(list, strings.Split(strings.ReplaceAll(block[1], "\\\n", ""), "\n$ ")[1:]...)
	}
	for _, table := range regexp.MustCompile("`(zarrq [^`]*)` \\|\n\\|[-|]+\n((?:\\|.*\n)+)").FindAllStringSubmatch(text, -1) {
		for _, row := range regexp.MustCompile("`([^`]*)` \\|\n").FindAllStringSubmatch(table[2], -1) {
			list = append(list, table[1]+" "+row[1])
		}
	}
	return list
}

// TestManualExamples runs each page's commands in order, on fresh copies of
// the stores. If output stands below a command, that must be what it prints.
func TestManualExamples(t *testing.T) {
	ran := 0
	eachPage(t, func(t *testing.T, text string) {
		list := examples(text)
		t.Chdir(t.TempDir())
		for _, path := range append(must(filepath.Glob(filepath.Join(stores, "*.zarr"))), must(filepath.Glob(filepath.Join(stores, "..", "cookbook", "*")))...) {
			switch name := filepath.Base(path); {
			case !strings.Contains(strings.Join(list, " "), name):
			case must(os.Stat(path)).IsDir():
				check(t, os.CopyFS(name, os.DirFS(path)))
			default:
				check(t, os.WriteFile(name, must(os.ReadFile(path)), 0o600))
			}
		}
		if strings.Contains(strings.Join(list, " "), ".icechunk") {
			check(t, os.CopyFS(".", os.DirFS(filepath.Join(stores, "..", "references"))))
		}
		server := httptest.NewServer(http.FileServer(http.Dir(".")))
		defer server.Close()

		for _, example := range list {
			line, want, _ := strings.Cut(example, "\n")
			args := words(strings.ReplaceAll(line, "https://example.org", server.URL))
			r := call(t, args[1:]...)
			got := strings.TrimSuffix(r.err+r.out, "\n")
			if failure := strings.HasPrefix(want, "zarrq: "); args[0] != "zarrq" || (r.code != cli.ExitOK) != failure || want != "" && got != want {
				t.Errorf("%s\ngives exit %d and\n%s\nwant\n%s", line, r.code, got, want)
			}
			ran++
		}
	})
	if ran == 0 {
		t.Error("the manual has no examples")
	}
}

// TestManualScripts checks the commands and flags of the snippets that need a server or a cluster to run.
func TestManualScripts(t *testing.T) {
	eachPage(t, func(t *testing.T, text string) {
		for _, block := range regexp.MustCompile("(?s)```(?:sh|yaml)\n.*?\n```").FindAllString(text, -1) {
			block = regexp.MustCompile(`\\?\n +--`).ReplaceAllString(block, " --")
			for _, line := range regexp.MustCompile(`(?m)^ *zarrq ([^#\n]*)`).FindAllStringSubmatch(block, -1) {
				args := words(line[1])
				cmd, _, err := new(app).rootCommand().Find(args)
				check(t, err)
				for _, arg := range args {
					if name, ok := strings.CutPrefix(arg, "--"); ok && cmd.Flag(name) == nil {
						t.Errorf("%s: there is no flag %s", line[0], arg)
					}
				}
			}
		}
	})
}
