package view

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// is reports whether m is the geographic coordinate with this direction or name.
func (m *measure) is(direction, name string) bool {
	units := strings.ToLower(strings.ReplaceAll(m.units, "_", ""))
	rest, degrees := strings.CutPrefix(units, "degree")
	if rest = strings.TrimPrefix(rest, "s"); degrees && (rest == direction || rest == direction[:1]) {
		return true
	}
	own := strings.ToLower(m.name)
	own = own[strings.LastIndexAny(own, "._")+1:] // as in point.lat and nav_lon
	return m.isAmount() && (m.attrs["standard_name"] == name || m.attrs["standard_name"] == "" && (own == name || own == name[:3]))
}

func (m *measure) isLatitude() bool  { return m.is("north", "latitude") }
func (m *measure) isLongitude() bool { return m.is("east", "longitude") }

// growsDown reports whether m is a depth or a pressure level.
func (m *measure) growsDown() bool {
	if positive := m.attrs["positive"]; positive != "" {
		return strings.EqualFold(positive, "down")
	}
	return slices.Contains([]string{"hpa", "pa", "mb", "mbar", "millibar", "millibars", "dbar"}, strings.ToLower(m.units))
}

// uprightness is higher for the one of two keys that belongs on the vertical axis.
func (m *measure) uprightness() int {
	axis, name := strings.ToUpper(m.attrs["axis"]), strings.ToLower(m.name)
	switch {
	case axis == "Z" || m.attrs["positive"] != "" || m.growsDown():
		return 2
	case axis == "Y" || name == "y" || m.isLatitude():
		return 1
	case axis == "X" || name == "x" || m.isLongitude():
		return -2
	case m.clock != nil:
		return -1
	}
	return 0
}

// joinAcrossSeam moves longitudes by a turn if they form one region that the
// store's range cuts in two, as 350 to 10 degrees east do.
func (m *measure) joinAcrossSeam() {
	if !m.isLongitude() {
		return
	}
	sorted := m.keys()
	if len(sorted) < 3 {
		return
	}
	var widest, east float64 // east is where the widest gap ends
	for i := 1; i < len(sorted); i++ {
		if gap := sorted[i] - sorted[i-1]; gap > widest {
			widest, east = gap, sorted[i]
		}
	}
	if seam := sorted[0] + turn - sorted[len(sorted)-1]; seam <= 0 || widest < max(1.5*seam, 5) { // the gaps in a global mesh are chance
		return
	}
	moved := func(v float64) float64 {
		if east > turn/2 && v >= east {
			return v - turn
		} else if east <= turn/2 && v < east {
			return v + turn
		}
		return v
	}
	for i, v := range m.values {
		m.values[i] = moved(v)
	}
	steps := make(map[float64][2]float64, len(m.spacing.steps))
	for key, step := range m.spacing.steps {
		steps[moved(key)] = step
	}
	m.sorted, m.spacing.steps = nil, steps
}

// isHorizontal reports whether m is an axis of a map or an image.
func (m *measure) isHorizontal() bool {
	return m.uprightness() == 1 || m.uprightness() == -2 || imageAxis.MatchString(m.name)
}

var (
	imageAxis = regexp.MustCompile(`(?i)^([xyz]|rows?|col(umn)?s?|dim_\d+)$`)
	// smallLength has the units of a microscope's pixels, and mapLength those of a projection.
	smallLength = regexp.MustCompile(`(?i)^((milli|micro|nano|pico)met(er|re)s?|[mµμunp]m|microns?|angstroms?|pixels?|px)$`)
	mapLength   = regexp.MustCompile(`(?i)^((kilo)?met(er|re)s?|k?m)$`)
)

// countsPixels reports whether m is an axis of an image: positions, or lengths under a microscope.
func (m *measure) countsPixels() bool {
	if !m.isAmount() || !imageAxis.MatchString(m.name) || m.attrs["standard_name"] != "" || m.attrs["positive"] != "" {
		return false
	}
	keys := m.keys()
	if m.units != "" || len(keys) < 2 {
		return smallLength.MatchString(m.units)
	}
	// Northings may be whole numbers too, but descend or start far from zero.
	return m.attrs["axis"] == "" && (keys[0] == 0 || keys[0] > 0 && keys[1]-keys[0] == 1) && m.values[0] != keys[len(keys)-1] &&
		!slices.ContainsFunc(keys, func(v float64) bool { return v != math.Trunc(v) })
}

// isImage reports whether a value is a picture, whose rows count from the top. One with coordinates lies on a model's grid.
func isImage(y, x, value *measure) bool {
	return y.countsPixels() && x.countsPixels() && value.attrs["coordinates"] == ""
}

// isProjected reports whether two axes are those of a map projection.
func isProjected(y, x *measure) bool {
	return y.uprightness() == 1 && x.uprightness() == -2 && y.units == x.units && (y.units == "" || mapLength.MatchString(y.units))
}

var (
	anomalyWord    = regexp.MustCompile(`(?i)(^|[^a-z])(anom|anoms|anomaly|anomalies)([^a-z]|$)`)
	differenceWord = regexp.MustCompile(`(?i)(^|[^a-z])(diff|difference|bias|change|trend|slope|corr)([^a-z]|$)`)
	// subtraction matches where a column or a function is subtracted, and not a number such as 273.15.
	subtraction = regexp.MustCompile(`[\w)"] *- *[\pL_"(]`)
)

// isCentred reports whether zero is the middle of a colour scale for values from lo to hi.
func (m *measure) isCentred(lo, hi float64) bool {
	words := strings.Join([]string{m.name, m.formula, m.attrs["long_name"], m.attrs["standard_name"]}, " ")
	switch {
	case !m.isAmount():
		return false
	case anomalyWord.MatchString(words):
		return true
	case differenceWord.MatchString(words) || subtraction.MatchString(m.formula) || strings.Contains(m.name, " ") && subtraction.MatchString(m.name):
		return lo < 0 && hi > 0
	}
	return min(-lo, hi) > max(-lo, hi)/5
}
