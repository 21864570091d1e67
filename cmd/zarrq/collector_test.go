package main

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/zarrq/zarrq/internal/benchtest"
)

// BenchmarkCollector compares the processor time of whole commands under Go's
// default garbage collection, which GOGC restores, and under package collector.
func BenchmarkCollector(b *testing.B) {
	const store = "../../testdata/zarr/ostia_monthly.zarr"
	for name, args := range map[string][]string{
		"point": {"query", store, "--select", "surface_temperature", "--limit", "1"},
		"scan":  {"query", store, "--select", "surface_temperature", "--format", "csv"},
	} {
		b.Run(name, func(b *testing.B) {
			run := func(gogc string) func() time.Duration {
				return func() time.Duration {
					cmd := exec.CommandContext(b.Context(), os.Args[0], args...)
					cmd.Env = append(os.Environ(), asCommand+"=1", "GOMEMLIMIT=", "GOGC="+gogc)
					if err := cmd.Run(); err != nil {
						b.Fatal(err)
					}
					return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				}
			}
			benchtest.CompareCosts(b, run("100"), run(""))
		})
	}
}
