//go:build !race

package filter_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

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

// bytesToBind returns what parsing and binding a filter on one int64 column allocate, and its term.
func bytesToBind(text string) (uint64, *filter.Term) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	bound := must(filter.Bind(must(filter.Parse(text)), func(string) (filter.Column, error) {
		return filter.Column{Type: arrow.PrimitiveTypes.Int64}, nil
	}))
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, bound.Root.Term
}

func TestLongListsAreNotCopied(t *testing.T) {
	const n, levels = 100_000, 100
	var evens strings.Builder
	for i := range n {
		fmt.Fprintf(&evens, "%d,", 2*(i*7919%n))
	}
	plain := "a IN (" + evens.String() + "0)"
	nested := strings.Repeat("(", levels) + plain
	for i := 0; i < levels; i += 2 {
		nested += fmt.Sprintf(" AND a != %d) OR a = %d)", i, i+1)
	}
	for _, c := range []struct {
		name, text string
		perItem    uint64
		want       byte // for 0, 1, 2, 3, 100, 101, 199998 and 200000, from the low bit
	}{
		{"plain", plain, 150, 0b01010101},
		{"nested", nested, 250, 0b01011010},
		{"repeats", "a IN (" + strings.Repeat("1,3,", n/2) + "100)", 80, 0b00011010},
	} {
		used, term := bytesToBind(c.text)
		if used > n*c.perItem {
			t.Errorf("%s takes %d bytes for each item, want at most %d", c.name, used/n, c.perItem)
		}
		values := arrow.GetBytes([]int64{0, 1, 2, 3, 100, 101, 2*n - 2, 2 * n})
		data := array.NewData(arrow.PrimitiveTypes.Int64, 8, []*memory.Buffer{nil, memory.NewBufferBytes(values)}, nil, 0, 0)
		bits := []byte{0}
		if err := term.Test(bits, array.MakeFromData(data)); err != nil || bits[0] != c.want {
			t.Errorf("%s passes %08b (%v), want %08b", c.name, bits[0], err, c.want)
		}
	}
}
