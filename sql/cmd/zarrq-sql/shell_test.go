//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A terminal is a window of a tmux server that belongs to one test.
type terminal struct {
	t      *testing.T
	socket string
}

// startShell runs the shell in the current folder, which is also its home. Once it
// ends, the window shows its status and whether the terminal's modes are as before.
func startShell(t *testing.T) *terminal {
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	dir := must(os.MkdirTemp("", "tmux")) // a socket's path must be short
	term := &terminal{t, filepath.Join(dir, "socket")}
	t.Cleanup(func() {
		term.tmux("kill-server")
		check(t, os.RemoveAll(dir))
	})
	const script = `trap : INT; modes=$(stty -g); HOME=$PWD ` + asCommand + `=1 sh -c 'echo $$ >pid; exec "$0"' "$0"
		status=$?; [ "$modes" = "$(stty -g)" ] && echo "exit $status, restored"; read -r _`
	term.tmux("-f", os.DevNull, "new-session", "-d", "-x", "120", "-y", "50", "sh", "-c", script, must(os.Executable()))
	term.await(`zarrq>$`)
	return term
}

func (term *terminal) tmux(args ...string) string {
	term.t.Helper()
	out, err := exec.Command("tmux", append([]string{"-S", term.socket}, args...)...).CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

// press types text and the keys that tmux has names for, and waits for a pattern.
func (term *terminal) press(pattern string, keys ...string) {
	term.t.Helper()
	for _, key := range keys {
		if before, ok := strings.CutSuffix(key, ";"); ok {
			key = before + `\;` // or it would end tmux's command
		}
		term.tmux("send-keys", key)
	}
	term.await(pattern)
}

// await waits until the screen, without its trailing space, matches a pattern.
func (term *terminal) await(pattern string) {
	term.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		screen := strings.TrimSpace(term.tmux("capture-pane", "-p"))
		if regexp.MustCompile(pattern).MatchString(screen) {
			return
		}
		if time.Now().After(deadline) {
			term.t.Fatalf("the screen does not match %s:\n%s", pattern, screen)
		}
	}
}

func TestShell(t *testing.T) {
	enterFolder(t)
	term := startShell(t)

	// Several lines, and completion of a path, a column and a keyword.
	term.press(`FROM 's.zarr$`, "FROM 's.z", "Tab")
	term.press(`\.\.\.>$`, "'", "Enter")
	term.press(`SELECT rainfall$`, "SELECT rai", "Tab")
	term.press(`WHERE x BETWEEN$`, " WHERE x BETWE", "Tab")
	term.press(`\n +144\nzarrq>$`, " 12 AND 12;", "Enter")
	term.press(`pushed +.*12.*\n +chunks +1 read, 3 skipped\n.*\nzarrq>$`, ".scans", "Enter")

	// An error and Ctrl-C end only the statement.
	term.press(`kept AS SELECT 42 AS n;\nzarrq>$`, "CREATE TEMP TABLE kept AS SELECT 42 AS n;", "Enter")
	term.press(`(?s)zarrq-sql: Binder Error.*zarrq>$`, "SELECT snow FROM kept;", "Enter")
	term.press(`reading +0%`, "SELECT sum(v) FROM 'endless.zarr';", "Enter")
	term.press(`interrupted\nzarrq>$`, "C-c")
	term.press(`\.\.\.>$`, "SELECT 'half", "Enter")
	term.press(`zarrq>$`, "C-c")
	term.press(`\n42\nzarrq>$`, "FROM kept;", "Enter")

	term.press(`\.rows 2\nzarrq>$`, ".rows 2", "Enter")
	term.press(`the first 2 rows.*\nzarrq>$`, "FROM 'endless.zarr';", "Enter")
	term.press(`unknown command .tables.*\nzarrq>$`, ".tables", "Enter")
	term.press(`\n *1\nzarrq>$`, "SELECT count('https://host/?sig=hush') AS n;", "Enter")
	term.press(`exit 0, restored$`, "C-d")

	// The history lasts, without the secret.
	term = startShell(t)
	term.press(`zarrq> FROM 'endless.zarr';$`, "Up")
	term.press(`FROM 's.zarr' SELECT rainfall WHERE x BETWEEN 12 AND 12;$`, "C-r", "BETWEEN")
	term.press(`\n +144\nzarrq>$`, "Enter")
	term.press(`exit 0, restored$`, ".quit", "Enter")
}

func TestASignalRestoresTheTerminal(t *testing.T) {
	enterFolder(t)
	term := startShell(t)
	check(t, syscall.Kill(must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile("pid")))))), syscall.SIGTERM))
	term.await(`exit 143, restored$`)
}

func TestAnInterruptLeavesNoFile(t *testing.T) {
	enterFolder(t)
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), "FROM 'endless.zarr'", "--output", "out.csv")
	cmd.Env = append(os.Environ(), asCommand+"=1")
	check(t, cmd.Start())
	for size := int64(0); size == 0; time.Sleep(10 * time.Millisecond) {
		for _, name := range must(filepath.Glob(".zarrq-*")) {
			size = must(os.Stat(name)).Size()
		}
	}
	check(t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGINT || len(must(os.ReadDir("."))) != 2 {
		t.Errorf("it ends with %v, and leaves %v", cmd.ProcessState, must(os.ReadDir(".")))
	}
}
