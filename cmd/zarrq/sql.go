package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"
)

const sqlProgram = "zarrq-sql"

// sqlCommand hands over to a program of its own, since DuckDB needs a C compiler and zarrq does not.
func (a *app) sqlCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "sql [QUERY]",
		Short:              "Run full SQL, or its shell, with the program " + sqlProgram,
		Example:            `  zarrq sql "SELECT lat, median(t2m) FROM 'era5.zarr' GROUP BY lat"`,
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			a.accepted = true
			path, err := findSQLProgram()
			if err != nil {
				return err
			}
			return becomeProgram(path, args)
		},
	}
}

// findSQLProgram looks beside this program, and then in PATH.
func findSQLProgram() (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), sqlProgram)); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath(sqlProgram)
	if errors.Is(err, exec.ErrNotFound) {
		err = errors.New(sqlProgram + " is not installed; with a C and C++ compiler at hand, run: go install github.com/zarrq/zarrq/sql/cmd/zarrq-sql@latest")
	}
	return path, err
}
