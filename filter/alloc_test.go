//go:build !race

package filter_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/filter"
)

func TestTestingRowsDoesNotAllocate(t *testing.T) {
	table := fuzzTable()
	many := "(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27)"
	for _, text := range []string{
		"f > 1", "f IS NULL", "f IN (1, 2)", "f IN " + many, "u IN " + many, "a >= 5", "b", "s LIKE 'a%b'", "s = 'a'",
		"month(t) = 1 AND t > '2000-01-01'", "lon_between(f, 1, 2)", "f < u", "hour(t) < i",
	} {
		term := must(filter.Bind(must(filter.Parse(text)), table.describe)).Root.Term
		var inputs []arrow.Array
		for _, name := range term.Columns() {
			inputs = append(inputs, must(table.find(name)).stored)
		}
		bits := make([]byte, 8)
		if n := testing.AllocsPerRun(100, func() {
			if err := term.Test(bits, inputs...); err != nil {
				t.Fatal(err)
			}
		}); n > 0 {
			t.Errorf("%s allocates %v times", text, n)
		}
	}
}
