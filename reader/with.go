package reader

import (
	"context"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/index"
	"github.com/zarrq/zarrq/reader/internal/plan"
)

// A namedDataset is one that [Dataset.With] has added.
type namedDataset struct {
	name string
	ds   *Dataset
}

// With returns a view of ds whose queries can also use the columns of other, as name.column. The rows
// stay those of ds. Dimensions of the same name line up by their labels, and [Query.On] ties the others.
//
// It reads nothing and leaves ds as it is. The view shares the store, cache and options of ds, so closing
// either closes both. other, which may be ds itself, is closed by its owner, and its own views' names do
// not carry over. A name that is empty or has a dot, or a nil other, makes each query fail with
// [ErrQuery]. A name that is given again replaces the earlier dataset.
func (ds *Dataset) With(name string, other *Dataset) *Dataset {
	view := *ds
	view.others = slices.DeleteFunc(slices.Clone(ds.others), func(o namedDataset) bool { return o.name == name })
	view.others = append(view.others, namedDataset{name, other})
	return &view
}

// withOthers gives a query the datasets that it can name.
func (ds *Dataset) withOthers(q plan.Query) (plan.Query, error) {
	for _, o := range ds.others {
		if o.name == "" || strings.Contains(o.name, ".") {
			return q, diag.Queryf("Dataset.With needs a name that is not empty and has no dot, not %q", o.name)
		} else if o.ds == nil {
			return q, diag.Queryf("the dataset %q of Dataset.With is nil", o.name)
		}
		q.Others = append(q.Others, plan.Other{Name: o.name, Catalog: o.ds.catalog, Closed: o.ds.env.IsClosed})
	}
	return q, nil
}

// search looks up the terms of a plan in the indexes of each dataset that it reads.
func (ds *Dataset) search(ctx context.Context, p *plan.Plan, warnings *diag.Warnings) (*index.Matches, error) {
	var more []*index.Folder
	for _, o := range ds.others {
		if o.ds.indexes != ds.indexes && !slices.Contains(more, o.ds.indexes) {
			more = append(more, o.ds.indexes)
		}
	}
	if err := p.Err(); err != nil {
		return nil, err
	}
	return ds.indexes.Search(ctx, p, warnings, more...)
}
