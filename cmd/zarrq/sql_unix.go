//go:build unix

package main

import (
	"os"
	"syscall"
)

// becomeProgram gives the process, with its terminal and signals, to another program. It returns only a failure.
func becomeProgram(path string, args []string) error {
	return &os.PathError{Op: "exec", Path: path, Err: syscall.Exec(path, append([]string{path}, args...), os.Environ())}
}
