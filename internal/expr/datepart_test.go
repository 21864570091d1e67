package expr

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/expr/syntax"
)

// Ten years by the minute are 5,256,000 values. The reads must follow the runs, not those.
func TestDatePartsJumpAlongASortedAxis(t *testing.T) {
	const n = 10 * 365 * 24 * 60
	for _, c := range []struct {
		text              string
		want, mostPerYear int64
	}{
		{"month(t) = 7", 10 * 31 * 24 * 60, 100},
		{"season(t) != 'DJF'", 10 * 275 * 24 * 60, 100},
		{"dayofyear(t) BETWEEN 100 AND 199", 10 * 100 * 24 * 60, 150},
		{"day(t) <= 10", 10 * 120 * 24 * 60, 12 * 70},
		{"hour(t) >= 12", n / 2, 365 * 50},
	} {
		e, err := Parse(c.text, syntax.DefaultLimits())
		if err != nil {
			t.Fatal(err)
		}
		bound, err := BindFilter(e, Scope{Column: func(string) (Column, error) {
			return Column{Type: arrow.FixedWidthTypes.Timestamp_s, Calendar: calendar.NoLeap.String()}, nil
		}})
		if err != nil {
			t.Fatal(err)
		}
		m := bound.Root.Term.test.(*membership)
		var reads, found int64
		sweep(n, func(i int64) int64 { reads++; return 60 * i }, newPartTable(m.subject, m.set).run, func(start, end int64) { found += end - start })
		if found != c.want || reads > 10*c.mostPerYear {
			t.Errorf("%s: found %d of %d in %d reads", c.text, found, c.want, reads)
		}
	}
}
