package expr

import (
	"fmt"
	"math"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/vec"
)

// Equality returns the test a = b, whose errors point at b.
func Equality(a, b *Node) *Node { return b.Derive(syntax.Compare, syntax.Equal, "=", a, b) }

// A Matcher finds the labels of one axis on another. Times match whatever their units, longitudes
// whatever their range, and floats despite the rounding noise of either axis.
type Matcher struct {
	ours, theirs *subject
	// Our ticks are multiplied by up and divided by down. Numbers in units of time are multiplied by scale.
	up, down int64
	scale    float64
	// inexact is set if numbers may differ by noise.
	inexact bool
	noise   float64
	// theirTurns are the first and last turn of the circle that their longitudes lie in.
	isLongitude bool
	theirTurns  [2]int64
}

// NewMatcher returns the matcher of two columns that each have an Axis, or says why their labels cannot be compared.
func NewMatcher(ours, theirs Column) (*Matcher, error) {
	var sides [2]*subject
	for i, described := range []Column{ours, theirs} {
		c, err := newInputColumn(described)
		if err != nil {
			return nil, fmt.Errorf("%s %w", described.Name, err)
		}
		sides[i] = c.values
		c.values.name = described.Name
	}
	x, y := sides[0], sides[1]
	m := &Matcher{ours: x, theirs: y, up: 1, down: 1, scale: 1}
	switch {
	case x.class == unorderedClass || x.class != y.class && (x.domain.Kind != vec.Text || y.domain.Kind != vec.Text):
		return nil, fmt.Errorf("%s, and %s", x.holds(), y.holds())
	case x.class == timeClass && x.clock.Calendar != y.clock.Calendar && !(isGregorian(x.clock.Calendar) && isGregorian(y.clock.Calendar)):
		return nil, fmt.Errorf("%s is in the %s calendar, and %s in the %s calendar", x.name, x.clock.Calendar, y.name, y.clock.Calendar)
	case x.class == timeClass || x.class == durationClass:
		m.up, m.down = max(y.clock.PerSecond/x.clock.PerSecond, 1), max(x.clock.PerSecond/y.clock.PerSecond, 1)
	case x.class == numberClass:
		if x.unit() > 0 && y.unit() > 0 {
			m.scale = float64(x.unit()) / float64(y.unit())
		}
		if x.isLongitude() || y.isLongitude() {
			lo, hi := ends(y.axis)
			m.theirTurns = [2]int64{int64(math.Floor(lo / 360)), int64(math.Floor(hi / 360))}
			m.isLongitude = lo >= -360*maxTurns && hi <= 360*maxTurns
		}
		m.inexact = x.domain.IsFloat() || y.domain.IsFloat() || m.scale != 1 || m.isLongitude
		m.noise = max(x.labelNoise()*m.scale, y.labelNoise())
	}
	return m, nil
}

// isGregorian holds for the calendars whose ticks are the same instants.
func isGregorian(c calendar.Calendar) bool {
	return c == calendar.Standard || c == calendar.ProlepticGregorian
}

func floatAt(axis *coords.Axis, p int64) float64 {
	n, _ := exact.Of(axis.Value(p))
	return n.Float64()
}

// ends returns the least and the greatest number of an axis, or zeros if it has none.
func ends(axis *coords.Axis) (lo, hi float64) {
	least, greatest := axis.Extremes()
	if least < 0 {
		return 0, 0
	}
	return floatAt(axis, least), floatAt(axis, greatest)
}

func (x *subject) labelNoise() float64 {
	if _, _, some := x.extent(); !some || !x.domain.IsFloat() {
		return 0
	}
	return x.noise()
}

// Find returns a position at which their axis has the label that ours has at p, or -1, and whether it has more than one.
func (m *Matcher) Find(p int64) (at int64, repeated bool) {
	label := m.ours.axis.Value(p)
	if ticks, ok := label.(int64); ok && m.up != m.down {
		if ticks%m.down != 0 || ticks > math.MaxInt64/m.up || ticks < math.MinInt64/m.up {
			return -1, false
		}
		label = ticks / m.down * m.up
	}
	if label == nil {
		return -1, false
	}
	at = -1
	if m.scale == 1 {
		if below, above, _ := m.theirs.axis.Neighbors(label); below == above {
			at = below
		}
	}
	if at < 0 && m.inexact {
		at = m.findNear(floatAt(m.ours.axis, p))
	}
	if at < 0 || !m.theirs.axis.HasTies() {
		return at, false
	}
	same, _ := m.theirs.axis.Find(m.theirs.axis.Value(at)) // the value is the axis's own
	return at, same.Len() > 1
}

// findNear returns where their axis has our number v but for noise, in any turn of a longitude, or -1.
func (m *Matcher) findNear(v float64) int64 {
	at := m.closeTo(v, v*m.scale)
	for turn := m.theirTurns[0] - 1; m.isLongitude && at < 0 && turn <= m.theirTurns[1]+1; turn++ {
		at = m.closeTo(v, v+360*(float64(turn)-math.Floor(v/360)))
	}
	return at
}

// closeTo returns where their axis has target, which our number v stands for, or -1.
func (m *Matcher) closeTo(v, target float64) int64 {
	below, above, _ := m.theirs.axis.Neighbors(target) // a number suits an axis of numbers
	for _, at := range [...]int64{below, above} {
		if at < 0 {
			continue
		}
		c := floatAt(m.theirs.axis, at)
		switch off := math.Abs(c - target); {
		case c == math.Trunc(c) && target == math.Trunc(target): // whole numbers carry no noise, and large ones are ids
			if off == 0 && math.Abs(c) < 1<<53 {
				return at
			}
		case off > max(m.noise, 4*ulp(max(math.Abs(c), math.Abs(v)), 64)):
		case off <= noiseShare*gap(m.theirs.axis, c) && off <= noiseShare*m.scale*gap(m.ours.axis, v):
			return at
		}
	}
	return -1
}

// gap returns the distance from a value of an axis to the nearest other.
func gap(axis *coords.Axis, v float64) float64 {
	least := math.Inf(1)
	if below, _, _ := axis.Neighbors(math.Nextafter(v, math.Inf(-1))); below >= 0 {
		least = v - floatAt(axis, below)
	}
	if _, above, _ := axis.Neighbors(math.Nextafter(v, math.Inf(1))); above >= 0 {
		least = min(least, floatAt(axis, above)-v)
	}
	return least
}
