package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A link says how a dimension of another store meets one of ours.
type link struct {
	name   string      // with that of its store
	theirs catalog.Ref // the dimension
	length int64
	axis   *catalog.Axis
	tie    *tie

	// along is our dimension. Without one, every row is read at the position fixed, or is null if that is -1.
	along string
	fixed int64
	// value gives the labels to look for, unless the two line up by position.
	value *expr.Value
	// arrays has the values of the arrays that a tie names.
	arrays map[string]*catalog.Axis

	// mapped takes those positions of ours that are in needed to theirs.
	needed coords.Set
	mapped *Map
}

// link returns the link of a dimension of another store, and names what it needs of ours.
func (b *binder) link(o *otherStore, dim string, length int64) (*link, error) {
	if i := slices.IndexFunc(o.links, func(k *link) bool { return k.theirs.Name == dim && k.length == length }); i >= 0 {
		return o.links[i], nil
	}
	k := &link{name: o.name + "." + dim, theirs: dimension(o.schema, dim), length: length, tie: o.ties[dim]}
	o.links = append(o.links, k)
	if col := k.theirs.Column; col != nil {
		if err := o.schema.Prepare(col); err != nil {
			return nil, fmt.Errorf("%s: %w", o.name, err)
		}
		if col.Shape[0] != length {
			return nil, fmt.Errorf("the arrays of %s disagree on the length of dimension %q: %d and %d", o.name, dim, col.Shape[0], length)
		}
	}
	if s := b.sites; k.tie == nil && s != nil && dim == s.owner { // as in a result that was saved
		k.tie = &tie{expr.Name(k.name), expr.Name(dim)}
	}
	switch {
	case k.tie != nil:
		return k, b.useAll(k.tie.value.Mentions())
	case b.schema.Along[dim] != nil:
		k.along = dim
		return k, b.useDimension(dim)
	case length != 1:
		return nil, diag.Queryf("%s has %d positions, and the main store has no dimension %q: tie it to a constant or an expression with Query.On, as in \"%s = ...\"",
			k.name, length, dim, k.name)
	}
	return k, nil
}

// dimension returns a dimension of a schema, with its coordinate if it has one, or with an array of its name that cannot be read.
func dimension(s *catalog.Schema, name string) catalog.Ref {
	r := catalog.Ref{Name: name, IsDim: true}
	if col := s.ByName[name]; col != nil && (col.Err != nil || col.IsCoordinate()) {
		r.Column = col
	}
	return r
}

// useDimension has the rows take a dimension that the query need not name.
func (b *binder) useDimension(name string) error {
	r := dimension(b.schema, name)
	if b.schema.ByName[name] == nil { // its coordinate may be outside the group
		b.needsValues[name] = true
	}
	if _, known := b.refs[name]; r.Column != nil || !known {
		return b.use(name, r, false)
	}
	if !slices.Contains(b.named, r) { // the name may stand for an array
		b.named = append(b.named, r)
	}
	return nil
}

// bindLinks loads the axes of the other stores, and binds the ties. It needs our axes.
func (b *binder) bindLinks(ctx context.Context) error {
	if err := b.findTheirCoordinates(ctx); err != nil {
		return err
	}
	var loading guard.Group
	for _, o := range b.others {
		for _, k := range o.links {
			if k.axis = catalog.Positions(k.length); k.theirs.Column != nil {
				k.theirs.Column.Warn(b.warnings)
				loading.Go(func() (err error) {
					if k.axis, err = o.catalog.Axis(ctx, k.theirs.Column); err != nil {
						return fmt.Errorf("%s: %w", o.name, err)
					}
					return nil
				})
			}
		}
	}
	err := loading.Wait()
	for _, o := range b.others {
		for _, k := range o.links {
			if err == nil && k.tie != nil {
				err = b.bindTie(ctx, k)
			} else if err == nil && k.along != "" {
				err = b.bindShared(k)
			}
		}
	}
	for _, f := range b.foreigns {
		// Dimensions without names tell nothing of what they are.
		if col := f.ref.Column; err == nil && col != nil && !col.Fits(b.from) && col.HasUnnamedDims() && len(f.store.ties) == 0 {
			err = diag.Queryf("%s has dimensions without names, and another shape than %s: name them with WithDims", f.name(), b.from)
		}
	}
	return err
}

// findTheirCoordinates is findCoordinates for the dimensions of the other stores.
func (b *binder) findTheirCoordinates(ctx context.Context) error {
	for _, o := range b.others {
		for _, k := range o.links {
			if o.schema.ByName[k.theirs.Name] != nil {
				continue
			}
			use := catalog.DimUse{Name: k.theirs.Name, Length: k.length}
			for _, f := range b.foreigns {
				if !f.ref.IsDim && slices.Contains(f.links, k) {
					use.Arrays = append(use.Arrays, f.ref.Column)
				}
			}
			if k.theirs.Column = o.schema.Coordinate(ctx, use); k.theirs.Column == nil {
				o.schema.WarnOfPositions(ctx, use, b.warnings)
			} else if err := o.schema.Prepare(k.theirs.Column); err != nil {
				return fmt.Errorf("%s: %w", o.name, err)
			}
			for typed, r := range b.refs {
				if r.Name == k.name && r.IsDim {
					r.Column = k.theirs.Column
					b.refs[typed] = r
				}
			}
		}
	}
	return ctx.Err()
}

// bindShared lines a dimension up with ours of the same name.
func (b *binder) bindShared(k *link) (err error) {
	if ours := b.refs[k.along]; k.theirs.Column != nil && ours.IsDim && ours.Column != nil {
		b.doubtUnits(k, ours.Column)
		k.value, err = b.value(expr.Name(k.along), nil)
	} else if n := b.length(k.along); n != k.length {
		err = fmt.Errorf("%s has %d positions and %s has %d, and they line up by position, as one of them has no coordinate", k.name, k.length, k.along, n)
	}
	return err
}

func (b *binder) bindTie(ctx context.Context, k *link) (err error) {
	if !k.tie.value.HasColumn() {
		return b.bindConstant(k)
	}
	if k.value, err = b.value(k.tie.value, nil); err != nil {
		return err
	}
	if value, ok := k.value.Constant(); ok {
		k.fixed, err = b.findConstant(k, value)
		return err
	}
	k.arrays = map[string]*catalog.Axis{}
	for _, in := range k.value.Inputs() {
		dims := b.storedDims(in)
		if len(dims) != 1 || k.along != "" && k.along != dims[0] {
			return diag.Query(k.tie.value.Errorf("Query.On ties %s to a constant or to what varies along one dimension, and %s is neither", k.name, k.tie.value.Brief()))
		}
		if k.along = dims[0]; !b.isArray(in) {
			continue
		}
		col := b.refs[in.Column].Column
		if !col.Decoder.Key.IsOrdered() {
			return diag.Query(k.tie.value.Errorf("%s cannot hold labels, as values of type %s have no order", col.Name, col.Decoder.Type))
		}
		if k.arrays[in.Column], err = b.catalog.Axis(ctx, col); err != nil {
			return err
		}
	}
	return nil
}

// bindConstant finds the position that a filter with the tie's equality would select.
func (b *binder) bindConstant(k *link) error {
	test := expr.Equality(k.tie.dim, k.tie.value)
	bound, err := expr.BindFilter(test, expr.Scope{Column: func(string) (expr.Column, error) { return k.described(), nil }})
	if err != nil {
		return diag.Query(err)
	}
	var found coords.Set
	if bound.Root.Op == expr.OpTerm {
		_, found, _ = bound.Root.Term.Positions()
	} else if bound.Root.Op == expr.OpAnd {
		found = region.Whole([]int64{k.length})[0]
	}
	if k.fixed = found.At(0); found.Len() > 1 {
		return k.repeats(k.tie.value.Brief())
	} else if k.fixed < 0 {
		b.warnLacking(k, 1, k.tie.value.Brief())
	}
	return nil
}

// findConstant is bindConstant for a value that is computed from the ends of our axes.
func (b *binder) findConstant(k *link, value vec.Vector) (int64, error) {
	m, err := b.match(k, value.Slice(vec.Heap, 0, 1), origin)
	if err != nil {
		return 0, err
	}
	if to, _, _, ok := m.At(0); ok {
		return to, nil
	}
	return -1, nil
}

func (k *link) described() expr.Column {
	return describeStored(k.name, k.theirs.Column, k.axis.Lookup)
}

func (k *link) repeats(label string) error {
	return fmt.Errorf("%s has the label %s more than once, so there is no telling which is meant", k.name, label)
}

func (b *binder) warnLacking(k *link, n int64, first string) {
	if n == 1 {
		b.warnings.Addf(diag.Unmatched, "%s lacks the label %s, so the columns along it are null there", k.name, first)
	} else {
		b.warnings.Addf(diag.Unmatched, "%s lacks the labels at %d positions of %s, first %s, so the columns along it are null there", k.name, n, k.along, first)
	}
}

// mapOf returns the map from some positions of our dimension to theirs. Labels elsewhere are not looked for.
func (b *binder) mapOf(k *link, needed coords.Set) (*Map, error) {
	if k.value == nil {
		return nil, nil
	}
	if k.mapped == nil || !needed.Subtract(k.needed).IsEmpty() {
		needed = needed.Union(k.needed)
		if size := region.Mul(needed.Len(), k.value.Type().Kind.Bytes()); size > b.catalog.AxisLimit() {
			return nil, diag.Queryf("the labels to look for in %s take %s, more than an axis may (WithAxisLimit)", k.name, display.Bytes(float64(size)))
		}
		values, err := b.alongOne(k.along, k.value, k.arrays).At(needed)
		if err != nil {
			return nil, err
		}
		if k.mapped, err = b.match(k, values, needed); err != nil {
			return nil, err
		}
		k.needed = needed
	}
	return k.mapped, nil
}

// match returns the map that takes each of some positions to where their axis has its label, which is in values.
func (b *binder) match(k *link, values vec.Vector, positions coords.Set) (*Map, error) {
	ours := computedColumn(k.value.String(), k.value.Type())
	axis, err := catalog.NewAxis(values)
	if err != nil {
		return nil, diag.Queryf("%s cannot be lined up with %s: %w", k.name, ours.Name, err)
	}
	// The noise of an axis is judged on all of it, so that a filter changes no match.
	in, plain := k.value.Input()
	whole := plain && in.Shifts == nil && !b.isArray(in) && b.axisOf(in).Lookup != nil
	if whole {
		axis = b.axisOf(in)
	}
	if ours.Axis = axis.Lookup; b.described(k.value) != nil {
		ours.Units, _ = b.described(k.value).Attrs["units"].(string)
	}
	matcher, err := expr.NewMatcher(ours, k.described())
	if err != nil {
		return nil, diag.Queryf("%s cannot be lined up with %s: %w", k.name, ours.Name, err)
	}
	m, row, lacking, first := &Map{}, 0, int64(0), int64(0)
	var last vec.Key
	var to int64
	for _, r := range positions.Ranges() {
		for p := r.Start; p < r.End; p, row = p+1, row+1 {
			at := int64(row)
			if whole {
				at = p
			}
			if key := values.Key(row); row == 0 || key != last {
				var repeated bool
				if to, repeated = matcher.Find(at); repeated {
					return nil, k.repeats(labelText(axis, k.value.Type(), at))
				}
				last = key
			}
			if to >= 0 {
				m.add(p, 1, to, 0)
			} else if !last.Null {
				if lacking++; lacking == 1 {
					first = at
				}
			}
		}
	}
	if lacking > 0 {
		b.warnLacking(k, lacking, labelText(axis, k.value.Type(), first))
	}
	return m, nil
}

func labelText(axis *catalog.Axis, t expr.Type, at int64) string {
	switch v := axis.Lookup.Value(at).(type) {
	case string:
		return fmt.Sprintf("%q", display.Shorten(v, 40))
	case int64:
		if t.IsTime {
			return t.Clock.Format(v)
		}
	}
	return fmt.Sprint(axis.Lookup.Value(at))
}
