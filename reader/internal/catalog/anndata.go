package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/cf"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// oldCategories is the subgroup in which AnnData 0.7 keeps the categories of a data frame.
const oldCategories = "__categories"

// encodingOf returns what AnnData says that a group holds.
func encodingOf(g *zarr.Group) string { return jsonx.String(g.Attrs()["encoding-type"]) }

func isNullable(g *zarr.Group) bool {
	return slices.Contains([]string{"nullable-integer", "nullable-boolean", "nullable-string-array"}, encodingOf(g))
}

// isColumnGroup reports whether AnnData keeps one column in a group.
func isColumnGroup(g *zarr.Group) bool { return encodingOf(g) == "categorical" || isNullable(g) }

// groupColumn returns the column that a categorical or nullable group holds.
func (cat *Catalog) groupColumn(ctx context.Context, name string, g *zarr.Group, pin pinner) (*Column, error) {
	principal := "codes"
	if isNullable(g) {
		principal = "values"
	}
	array, err := pin(g.Array(ctx, principal))
	if err != nil {
		return nil, err
	}
	col := cat.newColumn(name, array)
	if col.Err != nil {
		return nil, col.Err
	}
	if col.Path, col.Attrs = g.Path(), without(g.Attrs(), "encoding-type", "encoding-version"); !isNullable(g) {
		return col, cat.attachCategories(ctx, col, g, "categories")
	}
	if col.mask, err = pin(g.Array(ctx, "mask")); err != nil {
		return nil, err
	}
	if col.mask.DataType().Kind != zarr.Bool || !slices.Equal(col.mask.Shape(), col.Shape) {
		return nil, fmt.Errorf("its mask has the type %v and the shape %v, where bool and %v are expected", col.mask.DataType(), col.mask.Shape(), col.Shape)
	}
	return col, nil
}

// attachOldCategories makes a new column categorical if its attribute names categories, as AnnData 0.7 does.
func (cat *Catalog) attachOldCategories(ctx context.Context, col *Column) error {
	ref := jsonx.String(col.Attrs["categories"])
	if !strings.HasPrefix(ref, oldCategories+"/") {
		return nil
	}
	groups, err := cat.scopes(ctx)
	if err != nil {
		return err
	}
	if len(groups) == 0 {
		return fmt.Errorf("its categories are in %q of the group above, which cannot be reached", ref)
	}
	col.Attrs = without(col.Attrs, "categories")
	return cat.attachCategories(ctx, col, groups[0].group, ref)
}

func without(attrs map[string]any, keys ...string) map[string]any {
	attrs = maps.Clone(attrs)
	for _, key := range keys {
		delete(attrs, key)
	}
	return attrs
}

// attachCategories makes the cells of a new column codes for the values at ref in g.
func (cat *Catalog) attachCategories(ctx context.Context, col *Column, g *zarr.Group, ref string) error {
	node, err := g.Open(ctx, ref)
	switch {
	case err != nil:
		return err
	case node.Array != nil:
		col.categories = cat.newColumn(node.Array.Path(), node.Array)
	case !isNullable(node.Group):
		return errors.New("its categories are a group, not an array")
	default:
		if col.categories, err = cat.groupColumn(ctx, node.Group.Path(), node.Group, unpinned); err != nil {
			return err
		}
	}
	if err := col.categories.prepare(); err != nil {
		return err
	}
	if len(col.categories.Shape) != 1 {
		return fmt.Errorf("its categories have %d dimensions, not 1", len(col.categories.Shape))
	}
	t := col.Array.DataType()
	if t.Kind != zarr.Int && t.Kind != zarr.Uint {
		return fmt.Errorf("its codes have the type %v, where integers are expected", t)
	}
	col.codes, err = cf.NewDecoder(cf.Variable{Type: t, Raw: true})
	col.storedCell = int64(t.Size)
	return err
}

// A dictionary holds the stored values of categories, and a hash of them.
type dictionary struct {
	values vec.Vector
	hash   []byte
}

// IsCategorical reports whether c has categories to load.
func (c *Column) IsCategorical() bool { return c.categories != nil }

// Load reads, once, the categories of a prepared column, which are a part of its [Column.Meaning]. Others have nothing to load.
func (c *Column) Load(ctx context.Context) error {
	if c.categories == nil || c.dictionary.Load() != nil {
		return nil
	}
	d, err := c.catalog.dictionaries.Load(ctx, c.categories, func() (*dictionary, error) {
		values, absent, err := c.categories.readAll(ctx, "the list of categories")
		if err != nil {
			return nil, err
		}
		if absent && values.Len > 1 { // categories are distinct, so they cannot all be the fill value
			return nil, c.Fault(fmt.Errorf("its categories %q have no stored chunk", c.categories.Name))
		}
		h := sha256.New()
		_, _ = fmt.Fprintf(h, "%q", values.Text) // a hash takes every write
		_, _ = h.Write(values.Data)
		for i := range values.Len {
			if values.IsNull(i) {
				_, _ = fmt.Fprint(h, " ", i)
			}
		}
		return &dictionary{values, h.Sum(nil)}, nil
	})
	if err == nil {
		c.dictionary.Store(d)
	}
	return err
}

func (c *Column) fetchCategorical(ctx context.Context, reqs []zarr.ChunkRequest) ([]Chunk, error) {
	if err := c.Load(ctx); err != nil {
		return nil, err
	}
	chunks, err := fetchPlain(ctx, c.Array, reqs)
	for i, codes := range chunks {
		chunks[i] = &categoricalChunk{c, codes}
	}
	return chunks, err
}

// A categoricalChunk gives the category of each code, and null for -1.
type categoricalChunk struct {
	col   *Column
	codes Chunk
}

func (c *categoricalChunk) Absent() bool    { return c.codes.Absent() }
func (c *categoricalChunk) Info() zarr.Info { return c.codes.Info() }
func (c *categoricalChunk) Release()        { c.codes.Release() }

func (c *categoricalChunk) ReadInto(v *vec.Vector, row int, cells []zarr.Run) error {
	codes := vec.New(vec.Scratch, c.col.codes.Stored, runs.Count(cells))
	defer codes.Release()
	if err := c.codes.ReadInto(&codes, 0, cells); err != nil {
		return err
	}
	cf.Widen(&codes)
	categories, width := &c.col.dictionary.Load().values, v.Kind.Width()
	for i, code := range vec.Values[int64](&codes)[:codes.Len] {
		switch {
		case code < -1 || code >= int64(categories.Len):
			return c.col.Fault(fmt.Errorf("it holds the code %d, and has %d categories", code, categories.Len))
		case code < 0 || categories.IsNull(int(code)):
			v.SetNull(row + i)
		case v.Kind == vec.Text:
			v.Text[row+i] = categories.Text[code]
		default:
			copy(v.Data[(row+i)*width:][:width], categories.Data[int(code)*width:])
		}
	}
	return nil
}

func (c *Column) fetchNullable(ctx context.Context, reqs []zarr.ChunkRequest) ([]Chunk, error) {
	masks, err := c.fetchBlocks(ctx, c.mask, reqs)
	if err != nil {
		return nil, err
	}
	chunks, err := fetchPlain(ctx, c.Array, reqs)
	for i, values := range chunks {
		chunks[i] = &nullableChunk{values, masks[i]}
	}
	return chunks, err
}

// A nullableChunk gives null where its mask is true.
type nullableChunk struct {
	values Chunk
	mask   byteBlock
}

func (c *nullableChunk) Absent() bool { return c.values.Absent() && c.mask.absent }
func (c *nullableChunk) Release()     { c.values.Release() }

func (c *nullableChunk) Info() zarr.Info {
	return combine(append([]zarr.Info{c.values.Info()}, c.mask.parts...)...)
}

func (c *nullableChunk) ReadInto(v *vec.Vector, row int, cells []zarr.Run) error {
	if err := c.values.ReadInto(v, row, cells); err != nil {
		return err
	}
	for _, run := range cells {
		for i, missing := range c.mask.cells[run.Start:][:run.Len] {
			if missing != 0 {
				v.SetNull(row + i)
			}
		}
		row += run.Len
	}
	return nil
}
