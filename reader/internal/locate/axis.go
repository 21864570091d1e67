package locate

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/place"
	"github.com/zarrq/zarrq/internal/vec"
)

// A Method says how a point takes its value from the cells around it.
type Method uint8

// The methods. Text, and integers that are not evenly spaced, are matched exactly by all.
const (
	Nearest Method = iota
	Exact
	Linear
)

// None is the position of a point that has no cell.
const None = -1

// Positions says where each point is along one dimension.
type Positions struct {
	// At has the position of each point, or None.
	At []int64
	// Next and Weight are nil unless the dimension is interpolated. A point's value is then that at At times
	// 1-Weight, plus that at Next times Weight. Weight is below 1, and where it is 0 Next equals At.
	Next   []int64
	Weight []float64
	// Own is set with them: the points' own coordinates, on the heap, of type OwnType.
	// That is the axis's type for times and durations, and otherwise float64.
	Own     vec.Vector
	OwnType arrow.DataType
	// Repeated counts the points at a value that the axis holds more than once. They have its first position.
	Repeated int
}

// OnAxis locates the points of t along the dimension of a pair. dim describes it as for a filter, with its Axis.
func OnAxis(t *place.Table, pair Pair, dim expr.Column, method Method) (*Positions, error) {
	role := pair.Target.Role()
	if role == place.Longitude {
		dim.Units = "degrees_east"
	}
	rules, err := expr.NewLookup(dim)
	if err != nil {
		return nil, fmt.Errorf("%s %w", dim.Name, err)
	}
	out := &Positions{At: make([]int64, t.Len)}
	if kind, _ := vec.KindOf(dim.Type); kind == vec.Text {
		err = out.findLabels(t, pair.Column, dim.Axis)
	} else {
		err = out.findNumbers(t, pair.Column, newLine(dim, rules, role), method)
	}
	if err != nil {
		return nil, err
	}
	out.takeFirst(dim.Axis)
	return out, nil
}

func (p *Positions) findLabels(t *place.Table, c *place.Column, axis *coords.Axis) error {
	label, err := labels(c)
	if err != nil {
		return err
	}
	for i := range t.Len {
		p.At[i] = None
		if text := label(i); text != "" {
			if below, above, _ := axis.Neighbors(text); below == above {
				p.At[i] = below
			}
		}
	}
	return nil
}

func (p *Positions) findNumbers(t *place.Table, c *place.Column, l *line, method Method) error {
	read, err := numbers(c, l.dim, l.role)
	if err != nil {
		return err
	}
	if l.isLabels() {
		method = Exact
	}
	if method == Linear {
		p.Next, p.Weight = make([]int64, t.Len), make([]float64, t.Len)
		if p.OwnType, p.Own = arrow.PrimitiveTypes.Float64, vec.New(vec.Heap, vec.Float64, t.Len); l.isTicks {
			p.OwnType, p.Own.Kind = l.dim.Type, vec.Int64
		}
	}
	for i := range t.Len {
		v, err := read(i)
		if err != nil {
			return t.CellError(c, i, err)
		}
		b := bracket{below: None, above: None}
		if math.Abs(v.Float64()) <= math.MaxFloat64 {
			b = l.around(v)
		}
		switch method {
		case Nearest:
			p.At[i] = l.nearest(v, b)
		case Exact:
			p.At[i] = l.equal(v, b)
		case Linear:
			p.At[i], p.Next[i], p.Weight[i] = l.between(v, b)
			p.setOwn(i, v)
		}
	}
	return nil
}

func (p *Positions) setOwn(i int, v exact.Number) {
	switch {
	case v.IsNaN():
		p.Own.SetNull(i)
	case p.Own.Kind == vec.Int64:
		vec.Values[int64](&p.Own)[i], _ = exact.Near[int64](v)
	default:
		vec.Values[float64](&p.Own)[i] = v.Float64()
	}
}

// takeFirst moves each position to the first that holds the same value.
func (p *Positions) takeFirst(axis *coords.Axis) {
	if !axis.HasTies() {
		return
	}
	same := map[int64]coords.Set{}
	move := func(at *int64) (repeated bool) {
		if *at == None {
			return false
		}
		set, ok := same[*at]
		if !ok {
			set, _ = axis.Find(axis.Value(*at))
			same[*at] = set
		}
		*at = set.At(0)
		return set.Len() > 1
	}
	for i := range p.At {
		repeated := move(&p.At[i])
		if p.Next != nil && move(&p.Next[i]) || repeated {
			p.Repeated++
		}
	}
}
