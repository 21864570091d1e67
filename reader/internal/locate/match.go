package locate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/internal/place"
)

// A Target is something of a store that can locate: a dimension, or an array of two dimensions.
type Target struct {
	Name string
	// Dims has the two dimensions of an array. It is nil for a dimension.
	Dims []string
	// Units and StandardName are its CF attributes.
	Units, StandardName string
	// Positions says that it has no coordinate, and so holds no degrees, whatever its name.
	Positions bool
}

// Role says whether t is a latitude or a longitude, by its attributes or else by its name.
func (t Target) Role() place.Role {
	if role := t.declared(); role != place.Other || t.Positions {
		return role
	}
	if units := place.Fold(t.Units); units == "" || strings.HasPrefix(units, "deg") || units == "°" {
		return place.RoleOf(t.Name)
	}
	return place.Other
}

func (t Target) isTime() bool {
	return t.Dims == nil && (strings.Contains(t.Units, " since ") || t.Units == "" && strings.HasSuffix(place.Fold(t.Name), "time"))
}

func (t Target) declared() place.Role {
	switch {
	case t.StandardName == "grid_latitude" || t.StandardName == "grid_longitude":
		return place.Other
	case t.StandardName == "latitude" || expr.IsNorthUnits(t.Units):
		return place.Latitude
	case t.StandardName == "longitude" || expr.IsEastUnits(t.Units):
		return place.Longitude
	}
	return place.Other
}

// A Pair ties a column of the points to what it locates along.
type Pair struct {
	Target Target
	Column *place.Column
}

// A Matching says how the points of a table are located. No dimension is located twice.
type Matching struct {
	// Axes has the dimensions that a column locates, in the order of the targets.
	Axes []Pair
	// Lat and Lon are both set if 2-D coordinates locate, and otherwise nil.
	Lat, Lon *Pair
	// Doubts tells, in sentences for people, of columns that seem meant to locate and do not.
	Doubts []string
}

// Match finds the columns that locate. targets are the dimensions of the rows' grid and the 2-D arrays that fit it.
// explicit maps a name in the store to a column of the table; names that it leaves out are still matched.
func Match(t *place.Table, targets []Target, explicit map[string]string) (Matching, error) {
	m := matcher{table: t, targets: targets, chosen: map[string]*place.Column{}}
	for _, name := range slices.Sorted(maps.Keys(explicit)) {
		if err := m.tie(name, explicit[name]); err != nil {
			return Matching{}, err
		}
	}
	m.stated = maps.Clone(m.chosen)
	for i := range t.Columns {
		if err := m.guess(i); err != nil {
			return Matching{}, err
		}
	}
	out, err := m.result()
	if err == nil && len(explicit) == 0 {
		out.Doubts = m.doubts(out)
	}
	out.Doubts = append(out.Doubts, hemisphereDoubts(t)...)
	return out, err
}

// hemisphereDoubts looks for a column of compass points after a latitude or a longitude, which takes no sign from it.
func hemisphereDoubts(t *place.Table) (doubts []string) {
	for i := 1; i < len(t.Columns); i++ {
		degrees, next := &t.Columns[i-1], &t.Columns[i]
		points, ok := map[place.Role][2]string{place.Latitude: {"N", "S"}, place.Longitude: {"E", "W"}}[place.RoleOf(degrees.Name)]
		unsigned := false
		for row := 0; ok && row < t.Len; row++ {
			text, isText := next.Text(row)
			written, _ := degrees.Text(row)
			unsigned = unsigned || strings.EqualFold(text, points[1]) && !strings.HasPrefix(written, "-")
			ok = isText && (text == "" || strings.EqualFold(text, points[0]) || strings.EqualFold(text, points[1]))
		}
		if ok && unsigned {
			doubts = append(doubts, fmt.Sprintf("the points' column %q seems to hold the hemisphere of %q, and is not used; write it in that column, as in 10 %s",
				lex.Clip(next.Name), degrees.Name, points[1]))
		}
	}
	return doubts
}

// doubts looks for a latitude, a longitude or a time of the grid that is left whole, though a spare column might have been for it.
func (m *matcher) doubts(out Matching) (doubts []string) {
	var spare, spareTimes []string
	used := slices.Collect(maps.Values(m.chosen))
	for i := range m.table.Columns {
		c := &m.table.Columns[i]
		if name := place.Fold(c.Name); slices.Contains(used, c) {
			continue
		} else if spare = append(spare, c.Name); c.Type.ID() == arrow.TIMESTAMP || name == "time" || name == "date" {
			spareTimes = append(spareTimes, c.Name)
		}
	}
	doubt := func(t Target, columns []string) {
		if m.chosen[t.Name] == nil && columns != nil {
			doubts = append(doubts, fmt.Sprintf("no column of the points locates %s, so each point has all of it; if one of %q should, name it with Query.PointColumns",
				t.Name, lex.Clip(strings.Join(columns, ", "))))
		}
	}
	// Points that some other dimension locates, such as a station or the y and x of a projection, need no degrees.
	byDegrees := !slices.ContainsFunc(out.Axes, func(p Pair) bool { return p.Target.Role() == place.Other && !p.Target.isTime() })
	if lat, lon, err := FindDegrees(m.targets); err == nil && byDegrees && out.Lat == nil {
		doubt(lat, spare)
		doubt(lon, spare)
	}
	if !slices.ContainsFunc(out.Axes, func(p Pair) bool { return p.Target.isTime() }) {
		if i := slices.IndexFunc(m.targets, Target.isTime); i >= 0 {
			doubt(m.targets[i], spareTimes)
		}
	}
	return doubts
}

type matcher struct {
	table          *place.Table
	targets        []Target
	chosen, stated map[string]*place.Column // by the target's name
}

// target returns the index of the target that a name stands for, or -1.
func (m *matcher) target(name string) (int, error) {
	role := place.RoleOf(name)
	for _, same := range []func(a string) bool{
		func(a string) bool { return a == name },
		func(a string) bool { return place.Fold(a) == place.Fold(name) },
	} {
		if i := slices.IndexFunc(m.targets, func(t Target) bool { return same(t.Name) && (t.Dims == nil || t.Role() != place.Other) }); i >= 0 {
			return i, nil
		}
	}
	if role == place.Other {
		return -1, nil
	}
	return withRole(m.targets, role)
}

func (m *matcher) tie(name, column string) error {
	i, err := m.target(name)
	if err != nil {
		return err
	}
	if i < 0 {
		return fmt.Errorf("%q cannot locate a point: expected %s", lex.Clip(name), m.expected())
	}
	found, err := names.Resolve(column, m.table.Names())
	if err != nil {
		return fmt.Errorf("the points have no column for %s: %w", name, err)
	}
	if m.chosen[m.targets[i].Name] != nil {
		return fmt.Errorf("%s is given two columns of the points", m.targets[i].Name)
	}
	m.chosen[m.targets[i].Name] = &m.table.Columns[slices.Index(m.table.Names(), found)]
	return nil
}

func (m *matcher) guess(column int) error {
	c := &m.table.Columns[column]
	isProperty := m.table.Geometry && column < len(m.table.Columns)-2
	i, err := m.target(c.Name)
	for _, t := range m.targets {
		stated := m.stated[t.Name]
		if stated != nil && (stated == c || t.Role() != place.Other && t.Role() == place.RoleOf(c.Name) || i >= 0 && overlap(t, m.targets[i])) {
			return nil
		}
	}
	if i < 0 || isProperty && m.targets[i].Role() != place.Other {
		return err
	}
	name := m.targets[i].Name
	if other := m.chosen[name]; other != nil {
		return fmt.Errorf("the columns %q and %q of the points could both be %s: choose one with Query.PointColumns", other.Name, c.Name, name)
	}
	m.chosen[name] = c
	return nil
}

func (m *matcher) result() (out Matching, err error) {
	for _, t := range m.targets {
		pair := Pair{t, m.chosen[t.Name]}
		switch {
		case pair.Column == nil:
		case t.Dims == nil:
			out.Axes = append(out.Axes, pair)
		case t.Role() == place.Latitude && out.Lat == nil:
			out.Lat = &pair
		case t.Role() == place.Longitude && out.Lon == nil:
			out.Lon = &pair
		default:
			return out, fmt.Errorf("%s is a second latitude or longitude of the points: choose with Query.PointColumns", t.Name)
		}
	}
	switch {
	case len(m.chosen) == 0:
		return out, fmt.Errorf("no column of the points locates them: expected %s, found %q; name the columns with Query.PointColumns",
			m.expected(), lex.Clip(strings.Join(m.table.Names(), ", ")))
	case out.Lat == nil && out.Lon == nil:
		return out, m.checkBoth(out.Axes)
	case out.Lat == nil || out.Lon == nil || !sameDims(out.Lat.Target, out.Lon.Target):
		return out, errors.New("points on a grid of 2-D coordinates need both a latitude and a longitude of that grid: name the columns with Query.PointColumns")
	}
	for _, axis := range out.Axes {
		if slices.Contains(out.Lat.Target.Dims, axis.Target.Name) {
			return out, fmt.Errorf("the points locate %s twice, by their column %q and by latitude and longitude: choose with Query.PointColumns", axis.Target.Name, axis.Column.Name)
		}
	}
	return out, nil
}

// checkBoth refuses points whose latitude and longitude would be passed over, while another column locates.
func (m *matcher) checkBoth(axes []Pair) error {
	var has [place.Longitude + 1]bool
	for _, c := range m.table.Columns {
		has[place.RoleOf(c.Name)] = true
	}
	onlyTimes := !slices.ContainsFunc(axes, func(p Pair) bool { return !p.Target.isTime() })
	if has[place.Latitude] && has[place.Longitude] && onlyTimes && len(m.stated) == 0 {
		return fmt.Errorf("the points have a latitude and a longitude, but the grid has none: expected %s; name the columns with Query.PointColumns", m.expected())
	}
	return nil
}

func (m *matcher) expected() string {
	var list []string
	for _, t := range m.targets {
		if t.Dims == nil || t.Role() != place.Other {
			list = append(list, t.Name)
		}
	}
	return "one of " + strings.Join(list, ", ")
}

// overlap reports whether a and b are the same, or an array and one of its dimensions.
func overlap(a, b Target) bool {
	return a.Name == b.Name || slices.Contains(a.Dims, b.Name) || slices.Contains(b.Dims, a.Name)
}

func sameDims(a, b Target) bool {
	return slices.Equal(slices.Sorted(slices.Values(a.Dims)), slices.Sorted(slices.Values(b.Dims)))
}

// withRole returns the index of the store's own latitude or longitude, or -1.
// A dimension wins over an array, and attributes over a name.
func withRole(targets []Target, role place.Role) (int, error) {
	best, rival, bestRank := -1, -1, 0
	for i, t := range targets {
		if t.Role() != role {
			continue
		}
		rank := 0
		for _, merit := range []bool{t.Dims == nil, t.declared() == role, place.RoleOf(t.Name) == role} {
			if rank *= 2; merit {
				rank++
			}
		}
		if rank > bestRank {
			best, rival, bestRank = i, -1, rank
		} else if rank == bestRank {
			rival = i
		}
	}
	if rival >= 0 {
		return -1, fmt.Errorf("both %s and %s are a %s of the grid", targets[best].Name, targets[rival].Name, role)
	}
	return best, nil
}

// FindDegrees returns the latitude and longitude among targets: two dimensions, or two arrays on the same dimensions.
func FindDegrees(targets []Target) (lat, lon Target, err error) {
	var found [2]Target
	for k, role := range [...]place.Role{place.Latitude, place.Longitude} {
		i, err := withRole(targets, role)
		if err != nil {
			return lat, lon, err
		}
		if i < 0 {
			return lat, lon, fmt.Errorf("regions need a %s that is a dimension or a 2-D array, and the grid has none, by CF attributes or by name", role)
		}
		found[k] = targets[i]
	}
	if lat, lon = found[0], found[1]; !sameDims(lat, lon) {
		err = fmt.Errorf("regions need %s and %s to be two dimensions, or two arrays on the same dimensions", lat.Name, lon.Name)
	}
	return lat, lon, err
}
