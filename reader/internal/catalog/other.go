package catalog

// HasUnnamedDims reports whether the name of any of c's dimensions is made up.
func (c *Column) HasUnnamedDims() bool { return c.unnamed != nil }

// AxisLimit returns the most bytes that the values along one dimension may take.
func (cat *Catalog) AxisLimit() int64 { return cat.options.AxisLimit }
