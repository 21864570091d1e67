package reader

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// ArrayInfo describes one array, named as in a query. It reads no chunk, and works in a store that cannot be listed.
func (ds *Dataset) ArrayInfo(ctx context.Context, name string) (*ArrayInfo, error) {
	ctx, _, end, err := ds.env.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	s, err := ds.catalog.SchemaFor(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	ref, err := s.Resolve(name)
	if err != nil {
		return nil, err
	} else if ref.Column == nil {
		return nil, diag.Queryf("%q is a dimension with no array in this group, so it has no attributes", ref.Name)
	}
	info := arrayInfo(s, ref.Column)
	return &info, nil
}

// String describes the array for people to read, with each of its attributes in full.
func (a *ArrayInfo) String() string {
	facts := [][]string{{"unreadable", a.Error}}
	if a.StoredType != "" {
		facts = append(facts, [][]string{
			{"type", a.Type}, {"stored as", a.StoredType}, {"calendar", a.Calendar},
			{"size", sizeText(*a)}, {"layout", a.layout()}, {"codecs", strings.Join(a.Codecs, ", ")},
		}...)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n", display.Printable(a.Name+" "+a.gridText()))
	display.WriteRows(&b, "  ", slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" }))
	var attrs [][]string
	for _, key := range slices.Sorted(maps.Keys(a.Attrs)) {
		attrs = append(attrs, []string{key, attrText(a.Attrs[key])})
	}
	if attrs != nil {
		b.WriteString("Attributes\n")
		display.WriteRows(&b, "  ", attrs)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (a *ArrayInfo) gridText() string {
	dims := make([]string, min(len(a.Dims), len(a.Shape)))
	for d := range dims {
		dims[d] = fmt.Sprintf("%s: %d", a.Dims[d], a.Shape[d])
	}
	return "(" + strings.Join(dims, ", ") + ")"
}
