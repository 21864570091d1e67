package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/zarrq/zarrq/cmd/zarrq/internal/outfile"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/reader"
)

// A console is all that the command says to its user.
type console struct {
	stdout, stderr io.Writer
	// outTerminal and errTerminal tell which of the two is a terminal.
	outTerminal, errTerminal bool
	// writeErr is the last failure to write a result.
	writeErr error

	secrets  []string
	warned   map[reader.Warning]bool
	progress *progress
}

func newConsole(stdout, stderr io.Writer) *console {
	return &console{
		stdout: stdout, stderr: stderr, outTerminal: isTerminal(stdout), errTerminal: isTerminal(stderr),
		warned: map[reader.Warning]bool{},
	}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// hideSecrets keeps the query and the user part of each URL among args out of
// messages. The library does so for its own, but the flag parser quotes what
// it does not understand.
func (c *console) hideSecrets(args []string) {
	for _, arg := range args {
		before, rest, ok := strings.Cut(arg, "://")
		if !ok || strings.ContainsAny(before, `'"`) { // text in a filter
			continue
		}
		if at := strings.IndexByte(rest, '?'); at >= 0 && at < len(rest)-1 {
			c.secrets, rest = append(c.secrets, rest[at:]), rest[:at]
		}
		host, _, _ := strings.Cut(rest, "/")
		if at := strings.LastIndexByte(host, '@'); at > 0 {
			c.secrets = append(c.secrets, host[:at+1])
		}
	}
}

// say writes one line to standard error. It may quote stored text.
func (c *console) say(message string) {
	c.stopProgress()
	for _, secret := range c.secrets {
		message = strings.ReplaceAll(message, secret, "")
	}
	_, _ = fmt.Fprintln(c.stderr, display.Printable(message))
}

// fail shows an error.
func (c *console) fail(err error) {
	message, pointer := errorLines(err)
	c.say("zarrq: " + message)
	for _, line := range pointer {
		c.say(line)
	}
}

// warn shows the warnings that have not been shown yet.
func (c *console) warn(warnings []reader.Warning) {
	for _, w := range warnings {
		if !c.warned[w] {
			c.warned[w] = true
			c.say("warning: " + withFlags(w.Message))
		}
	}
}

// print writes a report to standard output. Line feeds are the report's own: it has escaped those of stored text.
func (c *console) print(text string) error {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = display.Printable(line)
	}
	_, err := io.WriteString(resultWriter{c, c.stdout, c.outTerminal}, strings.Join(lines, "\n")+"\n")
	return err
}

// isClosedPipe reports whether err says that nobody reads the result any more.
// The same error from a store's connection is a failure.
func (c *console) isClosedPipe(err error) bool {
	return outfile.IsClosedPipe(c.writeErr) && errors.Is(err, c.writeErr)
}

// A resultWriter passes a result on, and tells the console how that went.
type resultWriter struct {
	console  *console
	w        io.Writer
	terminal bool
}

func (r resultWriter) Write(p []byte) (int, error) {
	if r.terminal {
		r.console.stopProgress() // or the bar would overwrite rows
	}
	n, err := r.w.Write(p)
	if err != nil {
		r.console.writeErr = err
	}
	return n, err
}
