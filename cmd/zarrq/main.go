// Zarrq reads a Zarr store as a table, and reads only the chunks that a filter
// can match.
//
// Usage:
//
//	zarrq info STORE
//	zarrq query STORE [--select LIST] [--where FILTER] [--output FILE]
//	zarrq explain STORE [--select LIST] [--where FILTER]
//	zarrq index build|update|info STORE
//
// Run "zarrq help COMMAND" for flags and examples.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/zarrq/zarrq/cmd/zarrq/internal/collector"
)

// windDown is how long an interrupted command gets to remove its temporary
// files. One that is blocked on a pipe never sees its context end.
var windDown = 2 * time.Second

func main() {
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
	go func() {
		a := &app{console: newConsole(os.Stdout, os.Stderr), tuneMemory: collector.Follow}
		status <- a.run(ctx, os.Args[1:])
	}()
	select {
	case code := <-status:
		os.Exit(code)
	case s := <-signals:
		cancel()
		select {
		case <-status:
		case <-time.After(windDown):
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
