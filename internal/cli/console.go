package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/zarrq/zarrq/internal/cli/outfile"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/reader"
)

// A Console is all that a command says to its user.
type Console struct {
	Stdout, Stderr io.Writer
	// OutTerminal and ErrTerminal tell which of the two is a terminal.
	OutTerminal, ErrTerminal bool
	// writeErr is the last failure to write a result.
	writeErr error

	program  string
	flagOf   map[string]string
	flags    *pflag.FlagSet // nil until the command line is parsed
	secrets  []string
	warned   map[reader.Warning]bool
	progress *progress
}

// NewConsole returns the console of a program. flagOf gives what its user types
// for each Go name that a message of the library may hold.
func NewConsole(program string, flagOf map[string]string, stdout, stderr io.Writer) *Console {
	return &Console{
		Stdout: stdout, Stderr: stderr, OutTerminal: isTerminal(stdout), ErrTerminal: isTerminal(stderr),
		program: program, flagOf: flagOf, warned: map[reader.Warning]bool{},
	}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// HideSecrets keeps the query and the user part of each URL among args out of
// messages. The library does so for its own, but the flag parser quotes what
// it does not understand.
func (c *Console) HideSecrets(args []string) {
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

// Say writes one line to standard error. It may quote stored text.
func (c *Console) Say(message string) {
	c.StopProgress()
	for _, secret := range c.secrets {
		message = strings.ReplaceAll(message, secret, "")
	}
	_, _ = fmt.Fprintln(c.Stderr, display.Printable(message))
}

// Fail shows an error.
func (c *Console) Fail(err error) {
	message, pointer := errorLines(err)
	c.Say(c.program + ": " + c.withFlags(message))
	for _, line := range pointer {
		c.Say(line)
	}
}

// Warn shows the warnings that have not been shown yet.
func (c *Console) Warn(warnings []reader.Warning) {
	for _, w := range warnings {
		if !c.warned[w] {
			c.warned[w] = true
			c.Say("warning: " + c.withFlags(w.Message))
		}
	}
}

// Print writes a report to standard output. Line feeds are the report's own: it has escaped those of stored text.
func (c *Console) Print(text string) error {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = display.Printable(line)
	}
	_, err := io.WriteString(resultWriter{c, c.Stdout, c.OutTerminal}, strings.Join(lines, "\n")+"\n")
	return err
}

// IsClosedPipe reports whether err says that nobody reads the result any more.
// The same error from a store's connection is a failure.
func (c *Console) IsClosedPipe(err error) bool {
	return outfile.IsClosedPipe(c.writeErr) && errors.Is(err, c.writeErr)
}

// A resultWriter passes a result on, and tells the console how that went.
type resultWriter struct {
	console  *Console
	w        io.Writer
	terminal bool
}

func (r resultWriter) Write(p []byte) (int, error) {
	if r.terminal {
		r.console.StopProgress() // or the bar would overwrite rows
	}
	n, err := r.w.Write(p)
	if err != nil {
		r.console.writeErr = err
	}
	return n, err
}
