package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/cli"
)

func inCopyOfReferences(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("../../testdata/references")))
	t.Chdir(dir)
}

func TestLogAsJSON(t *testing.T) {
	inCopyOfReferences(t)
	for _, store := range []string{"rain-v1.icechunk", "rain-v2.icechunk"} {
		var log []logEntry
		check(t, json.Unmarshal([]byte(succeed(t, "log", store, "--at", "first", "--format", "json")), &log))
		if len(log) != 2 || log[0].Message != "Add four days" || log[0].Time <= log[1].Time {
			t.Fatalf("%s has the log %v", store, log)
		}
		if got := succeed(t, "query", store, "--at", log[0].ID, "--select", "max(rain) AS m", "--format", "csv"); got != "m\n33.0\n" {
			t.Errorf("%s at %s gives %q", store, log[0].ID, got)
		}
	}
}

func TestWrongCallsOnReferences(t *testing.T) {
	inCopyOfReferences(t)
	for line, want := range map[string]string{
		"query rain.json --format jsonl --output ./rain.json": "--output names the store",
		"query rain.json --stats rain.json":                   "--stats names the store",
		"index build rain.json --stats rain.json":             "--stats names the store",
		"info rain.json --at main":                            "--at needs",
		"info rain-v2.icechunk --at withdrawn":                "has been deleted",
		"log rain.parquet":                                    "only an Icechunk repository",
	} {
		if r := call(t, strings.Fields(line)...); r.code != cli.ExitUsage || !strings.Contains(r.err, want) {
			t.Errorf("%s: exit %d: %s", line, r.code, r.err)
		}
	}
	succeed(t, "info", "rain.json")
}

func TestTheMessageGivesAPrefixThatWorks(t *testing.T) {
	inCopyOfReferences(t)
	check(t, os.Mkdir("sets", 0o700))
	check(t, os.WriteFile("sets/a.json", []byte(strings.ReplaceAll(string(must(os.ReadFile("rain.json"))), "rain.nc", "../rain.nc")), 0o600))
	args := []string{"query", "sets/a.json", "--select", "max(rain) AS m", "--format", "csv"}
	r := call(t, args...)
	_, quoted, _ := strings.Cut(strings.TrimSpace(r.err), "give --allow the prefix ")
	var prefix string
	if err := json.Unmarshal([]byte(quoted), &prefix); err != nil || r.code != 1 || !filepath.IsAbs(prefix) {
		t.Fatalf("exit %d: %s", r.code, r.err)
	}
	if got := succeed(t, append(args, "--allow", prefix)...); got != "m\n53.0\n" {
		t.Errorf("got %q", got)
	}
}

func TestAtLeavesOtherStoresAlone(t *testing.T) {
	inCopyOfReferences(t)
	for _, other := range []string{"rain.json", "rain-v1.icechunk"} {
		got := succeed(t, "query", "rain-v2.icechunk", "--at", "review", "--with", "o="+other, "--select", "rain - o.rain AS d", "--where", "day = 0 AND gauge = 101", "--format", "csv")
		if got != "d\n999.0\n" {
			t.Errorf("against %s: %q", other, got)
		}
	}
}
