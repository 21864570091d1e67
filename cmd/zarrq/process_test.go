//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// spawn prepares the command as a process of its own, with real pipes and signals.
func spawn(t *testing.T, args ...string) (*exec.Cmd, *strings.Builder) {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), args...)
	stderr := new(strings.Builder)
	cmd.Env, cmd.Stderr = append(os.Environ(), asCommand+"=1"), stderr
	return cmd, stderr
}

func TestAClosedPipeEndsItQuietly(t *testing.T) {
	writeStore(t, endless)
	for _, format := range []string{"csv", "arrow"} {
		cmd, stderr := spawn(t, "query", "s.zarr", "-f", format, "--stats", "stats.json")
		stdout := must(cmd.StdoutPipe())
		check(t, cmd.Start())
		must(bufio.NewReader(stdout).ReadByte())
		check(t, stdout.Close())
		if err := cmd.Wait(); err != nil || stderr.Len() > 0 || files() != "s.zarr stats.json" {
			t.Errorf("%s: %v, %q, files %s", format, err, stderr, files())
		}
	}
}

func TestASignalLeavesNoFile(t *testing.T) {
	writeStore(t, endless)
	for _, output := range []string{"out.parquet", "out.zarr"} {
		cmd, stderr := spawn(t, "query", "s.zarr", "-o", output, "--stats", "stats.json")
		check(t, cmd.Start())
		for i := 0; i < 300_000 && strings.Count(files(), ".zarrq-") < 2; i++ {
			time.Sleep(time.Millisecond)
		}
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		err := cmd.Wait()
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGTERM || stderr.Len() > 0 || files() != "s.zarr" {
			t.Errorf("%v, %q, files %s", err, stderr, files())
		}
	}
}

func TestSQLRunsTheOtherProgram(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if r := call(t, "sql", "SELECT 1"); r.code != 1 || !strings.Contains(r.err, "go install") {
		t.Errorf("without the program: exit %d: %s", r.code, r.err)
	}
	check(t, os.WriteFile(dir+"/zarrq-sql", []byte("#!/bin/sh\nprintf '%s|' \"$@\"; exit 2\n"), 0o700))
	cmd, _ := spawn(t, "sql", "SELECT 1", "--file", "--help")
	if out, _ := cmd.Output(); string(out) != "SELECT 1|--file|--help|" || cmd.ProcessState.ExitCode() != 2 {
		t.Errorf("it printed %q, with exit %d", out, cmd.ProcessState.ExitCode())
	}
}
