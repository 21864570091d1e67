//go:build !unix

package main

import (
	"os"
	"os/exec"
	"os/signal"
)

// becomeProgram runs another program and exits with its status. It returns only a failure to start it.
func becomeProgram(path string, args []string) error {
	// The console sends Ctrl-C to both, and it is the other's to handle.
	signal.Reset(os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := exec.Command(path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}
