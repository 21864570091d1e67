package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/peterh/liner"

	"github.com/zarrq/zarrq/internal/cli"
)

const shellHelp = `End a statement with a semicolon. Tab completes a name, and Ctrl-C cancels.
  FROM 'era5.zarr' LIMIT 5;    FROM zarr_info('era5.zarr');    DESCRIBE 'era5.zarr';
.scans    what the last statement pushed down, and how many chunks it read
.rows N   show at most N rows of a table; 0 shows all
.help     this text
.quit     leave, as Ctrl-D does`

// A shell reads statements from a terminal.
type shell struct {
	session *session
	editor  *liner.State
	out     *cli.Output
	// pending has the earlier lines of an unfinished statement.
	pending string
}

func (a *app) shell(ctx context.Context) error {
	if a.result.Output != "" || a.result.Stats != "" {
		return cli.Usagef("--output and --stats need a QUERY or --file")
	}
	out, err := a.console.CreateResult(ctx, &a.result)
	if err != nil {
		return err
	}
	return a.withSession(ctx, func(s *session) error {
		if a.result.Format == cli.FormatTable {
			s.options.Preview, s.options.ForMore = previewRows, "use .rows N"
		}
		sh := &shell{session: s, out: out, editor: liner.NewLiner()}
		defer sh.editor.Close() // which restores the terminal
		// Ctrl-C no longer ends the process. Each statement listens for it, and at the prompt it is a key.
		signal.Reset(os.Interrupt)
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)

		sh.editor.SetCtrlCAborts(true)
		sh.editor.SetMultiLineMode(true)
		sh.editor.SetTabCompletionStyle(liner.TabPrints)
		sh.editor.SetWordCompleter(func(line string, at int) (string, []string, string) { return s.complete(ctx, sh.pending, line, at) })
		sh.loadHistory()
		s.console.Say("SQL on Zarr stores. End a statement with a semicolon, or type .help")
		return sh.loop(ctx)
	})
}

func (sh *shell) loop(ctx context.Context) error {
	for ctx.Err() == nil {
		prompt := "zarrq> "
		if sh.pending != "" {
			prompt = "  ...> "
		}
		line, err := sh.read(ctx, prompt)
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			sh.pending = ""
		case errors.Is(err, io.EOF):
			sh.session.console.Say("")
			return nil
		case err != nil:
			return err
		case sh.pending == "" && strings.HasPrefix(strings.TrimSpace(line), "."):
			words := strings.Fields(strings.TrimRight(line, "; "))
			if words[0] == ".quit" || words[0] == ".exit" {
				return nil
			}
			sh.editor.AppendHistory(line)
			sh.report(sh.command(words))
		default:
			sh.take(ctx, line)
		}
	}
	return ctx.Err()
}

// read returns a line. If ctx ends first, it leaves the editor waiting for a key, as the process is about to end.
func (sh *shell) read(ctx context.Context, prompt string) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = sh.editor.Prompt(prompt)
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// take adds a line to the statement, and runs that once it is complete.
func (sh *shell) take(ctx context.Context, line string) {
	query := sh.pending + line
	blank, complete := examine(query)
	if sh.pending = ""; blank {
		return
	}
	if !complete {
		sh.pending = query + "\n"
		return
	}
	sh.remember(query)

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	_, err := sh.session.write(ctx, query, sh.out)
	if err != nil && ctx.Err() != nil {
		sh.session.console.Say("interrupted")
		return
	}
	sh.report(err)
}

func (sh *shell) report(err error) {
	if err != nil {
		sh.session.console.Fail(err)
	}
}

func (sh *shell) command(words []string) error {
	s := sh.session
	switch words[0] {
	case ".help":
		return s.console.Print(shellHelp)
	case ".scans":
		return s.console.Print(cmp.Or(s.scans(), "The last statement scanned no store."))
	case ".rows":
		n, err := strconv.ParseInt(strings.Join(words[1:], " "), 10, 64)
		if err != nil || n < 0 || s.options.Flags.Format != cli.FormatTable {
			return errors.New(".rows takes a whole number, 0 or more, and applies to the format table")
		}
		s.options.Preview = n
		return nil
	}
	return errors.New("unknown command " + words[0] + "; .help lists them")
}

// historyFile returns "" if there is no home folder.
func historyFile() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".zarrq_history")
}

// The shell works without its history file, so failures to read or write it are passed over.
func (sh *shell) loadHistory() {
	if file, err := os.Open(historyFile()); err == nil {
		_, _ = sh.editor.ReadHistory(file)
		_ = file.Close()
	}
}

// remember adds a statement to the history, and to its file unless it may hold a secret.
func (sh *shell) remember(query string) {
	// The editor holds single lines, and joining them would stretch a comment over the rest.
	entries := []string{strings.ReplaceAll(query, "\n", " ")}
	if strings.Contains(query, "--") {
		entries = strings.Split(query, "\n")
	}
	for _, entry := range entries {
		sh.editor.AppendHistory(entry)
	}
	if hasSecret(query) {
		return
	}
	if file, err := os.OpenFile(historyFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.WriteString(strings.Join(entries, "\n") + "\n")
		_ = file.Close()
	}
}
