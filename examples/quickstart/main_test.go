package main

import (
	"strings"
	"testing"
)

func TestQuickstart(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, "../../testdata/zarr/ostia_monthly.zarr"); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"2010-05-16T12:00:00  -1.1111069  108.33333   304.34656", "11 rows. Read 2 chunks and skipped 106."} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, out.String())
		}
	}
}
