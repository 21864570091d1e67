package reader

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/op"
)

// A Partial is the unfinished aggregates of some rows. Partials of the slices
// of a plan, made anywhere, merge into that of the whole. The zero Partial has no rows.
type Partial struct {
	// Stats and Warnings are those of the Reduce that made it. Merging and marshalling leave them out.
	Stats    Stats
	Warnings []Warning

	signature string
	tables    []*agg.Groups
}

var errOtherQuery = diag.Queryf("the partial result is from another query")

// Reduce runs a plan that has aggregates, and leaves them unfinished. The groups must fit the memory
// budget, and for a median, a quantile or a distinct count so must the distinct values of each.
func (p *Plan) Reduce(ctx context.Context) (*Partial, error) {
	if !p.HasAggregates() {
		return nil, diag.Queryf("the query has no aggregate to reduce")
	}
	s, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Stop()
	tables, err := op.Reduce(s)
	if err != nil {
		return nil, err
	}
	return &Partial{Stats: p.stats(s), Warnings: p.allWarnings(s), signature: p.Signature(), tables: tables}, nil
}

// NeedsAllValues reports whether the plan has a median, a quantile or a distinct count. Its partials then
// hold every distinct value of each group, and it is better shared out with [Plan.SliceGroups], if it can be.
func (p *Plan) NeedsAllValues() bool {
	return p.HasAggregates() && p.plan.Grouping.Spec(false).HolisticInputs() != nil
}

// GroupParts returns into how many parts [Plan.SliceGroups] can cut the groups. It is 0 unless each key is a function of
// one dimension and there is no OrderBy or Limit. It depends only on metadata, axes and the query.
func (p *Plan) GroupParts() int64 { return max(int64(len(p.groupParts()))-1, 0) }

// SliceGroups returns the plan of parts number from up to to, of [Plan.GroupParts], of which there must be at least one.
// It reads all the rows of its groups, so the results of consecutive slices make up the plan's, with nothing to merge.
func (p *Plan) SliceGroups(from, to int64) (*Plan, error) {
	if from < 0 || from >= to || to > p.GroupParts() {
		return nil, diag.Queryf("parts %d to %d are not among the %d of the plan's groups", from, to, p.GroupParts())
	}
	borders := p.groupParts()[from : to+1]
	slice := *p
	slice.plan, slice.planning = p.plan.WithFirstKeys(coords.Range{Start: borders[0], End: borders[to-from]}), Stats{}
	slice.groupParts = func() []int64 { return borders }
	return &slice, nil
}

// Finish returns the result of the plan's query, filtered, sorted and limited, for the rows of a partial. It reads no chunk.
func (p *Plan) Finish(ctx context.Context, partial *Partial) (*Rows, error) {
	if !p.HasAggregates() {
		return nil, diag.Queryf("the query has no aggregate to finish")
	}
	// The caller may go on merging into its partial, so the rows are made from a copy.
	copied := &Partial{signature: p.Signature(), tables: op.NoGroups(p.plan.Grouping)}
	if err := copied.Merge(partial); err != nil {
		return nil, err
	}
	s, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	return p.newRows(s, op.StreamOf(s, p.schema, op.Finish(s, copied.tables))), nil
}

// Merge adds the rows of other, which it leaves as it is. The order of merging
// can change the last bits of a sum, mean or deviation of floats.
func (p *Partial) Merge(other *Partial) error {
	if other == nil || other.tables == nil {
		return nil
	}
	if p.tables == nil {
		p.signature = other.signature
		for _, groups := range other.tables {
			p.tables = append(p.tables, groups.Spec().NewGroups(groups.KeyKinds()))
		}
	}
	if p.signature != other.signature || !slices.EqualFunc(p.tables, other.tables, (*agg.Groups).Fits) {
		return errOtherQuery
	}
	for i, groups := range other.tables {
		p.tables[i].Merge(groups)
	}
	return nil
}

// partialVersion starts a marshalled Partial.
const partialVersion = 2

type marshalledPartial struct {
	Signature string
	Tables    []*agg.Groups
}

// MarshalBinary encodes p for another process that runs the same release. It is no format for storage.
func (p *Partial) MarshalBinary() ([]byte, error) {
	out := bytes.NewBuffer([]byte{partialVersion})
	if p.tables == nil {
		return out.Bytes(), nil
	}
	err := gob.NewEncoder(out).Encode(marshalledPartial{p.signature, p.tables})
	return out.Bytes(), err
}

// UnmarshalBinary sets p to what [Partial.MarshalBinary] has encoded.
func (p *Partial) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || data[0] != partialVersion {
		return errors.New("not a partial result of this release")
	}
	if *p = (Partial{}); len(data) == 1 {
		return nil
	}
	var m marshalledPartial
	if err := gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&m); err != nil {
		return fmt.Errorf("damaged partial result: %w", err)
	}
	p.signature, p.tables = m.Signature, m.Tables
	return nil
}
