package catalog

import (
	"context"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/cf"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/zarr"
)

// Warn adds what a query that reads c should know.
func (c *Column) Warn(ws *diag.Warnings) {
	if c.Decoder.HidesZeros {
		ws.Addf(diag.FillMask, "%q has a fill_value of 0, so its zeros read as missing, as in xarray; WithoutFillMask keeps them", c.Name)
	}
	if c.Decoder.Undecoded != "" {
		ws.Addf(diag.UndecodedUnits, "%q stays a number: %s", c.Name, c.Decoder.Undecoded)
	}
	for _, doubt := range c.doubts {
		ws.Addf(diag.AmbiguousMetadata, "%q: %s", c.Name, doubt)
	}
}

// A Nodata is a fill value of Zarr v3 that looks like a mark for missing data, and that no attribute masks.
type Nodata struct {
	stored *cf.Nodata
	key    vec.Key // null if it does not decode
	column string
}

// findNodata returns the Nodata of a column that has its decoder, or nil.
func (c *Column) findNodata() *Nodata {
	if c.Array == nil || c.Array.Format() != 3 || c.mask != nil || c.categories != nil {
		return nil
	}
	fill, set := c.Array.Fill()
	if !set {
		return nil
	}
	stored := c.Decoder.Nodata(fill)
	if stored == nil {
		return nil
	}
	n, v := &Nodata{stored: stored, key: vec.Key{Null: true}, column: c.Name}, vec.New(vec.Heap, c.Decoder.Stored, 1)
	if copy(v.Data, fill); c.Decoder.Load(&v) == nil {
		c.Decoder.Unpack(&v)
		n.key = v.Key(0)
	}
	return n
}

// In reports whether stored values hold the fill value.
func (n *Nodata) In(stored *vec.Vector) bool { return n.stored.In(stored) }

// Within reports whether keys with these extremes can hold the fill value.
func (n *Nodata) Within(least, greatest vec.Key) bool {
	return !n.key.Null && !least.Null && least.Compare(n.key, false) <= 0 && n.key.Compare(greatest, false) <= 0
}

// Warn says that a query has met the fill value.
func (n *Nodata) Warn(ws *diag.Warnings) {
	ws.Addf(diag.UnmaskedFill, "%q has the fill_value %s, which looks like a mark for missing data; "+
		"no _FillValue attribute masks it, so it counts as a value", n.column, n.stored.Text)
}

// WarnIfEmpty is for a query that has found only absent chunks of c: all that it has, if whole is set. It warns
// unless the query may just have hit a gap. That takes a few requests, until a stored chunk is known.
func (c *Column) WarnIfEmpty(ctx context.Context, whole bool, ws *diag.Warnings) {
	if !whole && c.written.Load() {
		return
	}
	// A failed request proves nothing, and must not fail a query that has its answer.
	for _, array := range c.sources() {
		if gone, _ := array.FolderGone(ctx); gone {
			ws.Addf(diag.NoChunks, "%q is listed in the consolidated metadata, but its folder is gone, so every cell reads as the fill value", c.Name)
			return
		}
	}
	if c.IsCoordinate() && c.Shape[0] == 1 { // writers leave out the chunk of a single 0
		return
	}
	for _, array := range c.sources() {
		if !whole && mayHaveChunks(ctx, array) {
			c.written.Store(ctx.Err() == nil)
			return
		}
	}
	ws.Addf(diag.NoChunks, "%q has no stored chunk, so every cell reads as the fill value; it may never have been written", c.Name)
}

func mayHaveChunks(ctx context.Context, array *zarr.Array) bool {
	empty, _ := array.IsEmpty(ctx)
	return !empty
}
