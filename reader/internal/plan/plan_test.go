package plan_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/enginetest"
	"github.com/zarrq/zarrq/reader/internal/plan"
)

func open(t *testing.T) *enginetest.Dataset {
	return enginetest.Open(t,
		enginetest.Ramp("v", []string{"t", "y", "x"}, []int64{48, 6, 8}, []int64{1, 3, 8}),
		enginetest.Ramp("land", []string{"y", "x"}, []int64{6, 8}, nil), enginetest.Ramp("y", []string{"y"}, []int64{6}, nil))
}

// shape writes where each part of an operand is computed.
func shape(o *plan.Operand) string {
	switch {
	case o.Constant != nil:
		return "constant"
	case o.Axis != nil:
		return "axis"
	case o.Source != nil:
		return o.Column.Name
	case o.Small != nil:
		return "on " + strings.Join(o.Small.Layout.Dims, ",") + " " + shape(o.Small.Operand)
	}
	var inputs []string
	for _, input := range o.Formula.Inputs {
		inputs = append(inputs, shape(input))
	}
	slices.Sort(inputs)
	return "f(" + strings.Join(inputs, "; ") + ")"
}

func TestEachPartIsComputedOnTheSmallestGrid(t *testing.T) {
	d := open(t)
	for selected, want := range map[string]string{
		"2 * pi()":                   "constant",
		"cos(radians(y)) + index(y)": "axis",
		"v * cos(radians(y))":        "f(axis; v)",
		"v - sqrt(land * sin(y))":    "f(on y,x f(axis; land); v)",
		"hypot(y, x)":                "on y,x f(axis; axis)",
	} {
		q := enginetest.Query(t, selected, "")
		q.From = "v"
		if got := shape(d.Plan(q).Columns[0]); got != want {
			t.Errorf("%s is %s, want %s", selected, got, want)
		}
	}
}

func TestATestOfOneAxisLeavesNoTerm(t *testing.T) {
	d := open(t)
	p := d.Plan(enginetest.Query(t, "v", "index(t) % 24 = 0 AND y * y > 8"))
	if len(p.Terms) != 0 || p.Chunks() != 2 || !p.IsBox() || p.Cells() != 2*3*8 {
		t.Errorf("%d terms, %d chunks, %d cells", len(p.Terms), p.Chunks(), p.Cells())
	}
	if p = d.Plan(enginetest.Query(t, "v", "land * 2 > y")); len(p.Terms) != 1 || !slices.Equal(p.Terms[0].Layout.Dims, []string{"y", "x"}) {
		t.Errorf("terms %+v", p.Terms)
	}
	if n := d.Store.Count(faultstore.Prefix("v/c")) + d.Store.Count(faultstore.Prefix("land/c")); n != 0 {
		t.Errorf("planning has read %d chunks", n)
	}
}

func TestAShiftedArrayIsSharedAndReachesItsNeighbours(t *testing.T) {
	p := open(t).Plan(enginetest.Query(t, "v - shift(v, t, 2)", "t BETWEEN 1 AND 4"))
	if a := p.Arrays[0]; len(p.Arrays) != 1 || a.Aligned || !a.Shared || a.Reach[0].Len() != 5 || a.Reach[0].At(0) != 0 {
		t.Errorf("%+v", a)
	}
}

func TestCallsShareTheirInputs(t *testing.T) {
	q := enginetest.Query(t, "y, max(v) - MIN( v ) AS range, mean(V) / max(v), y + 1", "")
	q.OrderBy = "max(v) desc, -range"
	if g := open(t).Plan(q).Grouping; len(g.Keys) != 2 || len(g.Inputs) != 1 || len(g.Calls) != 3 || len(g.Steps) != 3 || !g.ByDimensions() {
		t.Errorf("%+v", g)
	}
}

func TestAWrongExpressionHasAPlace(t *testing.T) {
	d := open(t)
	for selected, want := range map[string]string{
		"y, v - mean(v)":       "v - mean(v)",
		"y, mean(nope)":        "nope)",
		"quantile(v, 1.5)":     "1.5)",
		"quantile(v, y)":       "y)",
		"mean(max(v))":         "max(v))",
		"sum(v), month(y) + 1": "y) + 1",
	} {
		_, err := plan.New(t.Context(), d.Catalog, enginetest.Query(t, selected, ""), new(diag.Warnings))
		if bad, ok := errors.AsType[*filter.Error](err); !ok || !errors.Is(err, diag.ErrQuery) || bad.Text[bad.Pos:] != want {
			t.Errorf("%s: %v", selected, err)
		}
	}
}
