// Package cli holds what the commands zarrq and zarrq-sql share: flag values,
// messages, progress bars, output files and formats, signals and exit statuses.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// WindDown is how long an interrupted command gets to remove its temporary
// files. One that is blocked on a pipe never sees its context end.
var WindDown = 2 * time.Second

// Main calls run and exits with its status. A signal ends run's context, and then the process.
func Main(run func(context.Context) int) {
	// A closed pipe must be a failed write, so that clean-up still happens.
	signal.Ignore(syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}

	ctx, cancel := context.WithCancel(context.Background())
	status := make(chan int, 1)
	go func() { status <- run(ctx) }()
	select {
	case code := <-status:
		os.Exit(code)
	case s := <-signals:
		cancel()
		select {
		case <-status:
		case <-time.After(WindDown):
		}
		dieOf(s)
	}
}

// dieOf ends the process by the signal itself where it can, since only that
// stops a shell's loop.
func dieOf(s os.Signal) {
	signal.Reset(s)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(s) == nil {
		time.Sleep(time.Second)
	}
	number, _ := s.(syscall.Signal)
	os.Exit(128 + int(number))
}
