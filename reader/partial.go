package reader

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
)

// A Partial is the unfinished aggregates of some rows. Partials of the slices
// of a plan, made anywhere, merge into that of the whole. The zero Partial has no rows.
type Partial struct {
	// Stats and Warnings are those of the Reduce that made it. Merging and marshalling leave them out.
	Stats    Stats
	Warnings []Warning

	signature string
	groups    *agg.Groups
}

var errOtherQuery = queryErrorf("the partial result is from another query")

// Reduce runs a plan that has aggregates, and leaves them unfinished.
func (p *Plan) Reduce(ctx context.Context) (*Partial, error) {
	if p.grouping == nil {
		return nil, queryErrorf("the query has no aggregate to reduce")
	}
	s, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	defer s.cancel()
	a, err := newAggregation(s)
	if err != nil {
		return nil, err
	}
	groups, err := a.reduce()
	if err != nil {
		return nil, err
	}
	if a.lattice != nil {
		groups = a.lattice.label(groups)
	}
	return &Partial{Stats: s.stats(), Warnings: s.allWarnings(), signature: p.Signature(), groups: groups}, nil
}

// Finish returns the result of the plan's query, sorted and limited, for the rows of a partial. It reads no chunk.
func (p *Plan) Finish(ctx context.Context, partial *Partial) (*Rows, error) {
	if p.grouping == nil {
		return nil, queryErrorf("the query has no aggregate to finish")
	}
	groups := p.grouping.empty.Empty()
	if partial != nil && partial.groups != nil {
		if groups = partial.groups; partial.signature != p.Signature() || !groups.Fits(p.grouping.empty) {
			return nil, errOtherQuery
		}
	}
	columns, order, err := p.result(groups, groups.Order())
	if err != nil {
		return nil, err
	}
	s, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	return newRows(s, &computedSource{s: s, compute: func() ([]vec.Vector, []int, error) { return columns, order, nil }}), nil
}

// Merge adds the rows of other, which it leaves as it is. The order of merging
// can change the last bits of a sum, mean or deviation of floats.
func (p *Partial) Merge(other *Partial) error {
	if other == nil || other.groups == nil {
		return nil
	}
	if p.groups == nil {
		p.signature, p.groups = other.signature, other.groups.Empty()
	}
	if p.signature != other.signature || !p.groups.Fits(other.groups) {
		return errOtherQuery
	}
	p.groups.Merge(other.groups)
	return nil
}

// partialVersion starts a marshalled Partial.
const partialVersion = 1

type marshalledPartial struct {
	Signature string
	Groups    agg.Groups
}

// MarshalBinary encodes p for another process that runs the same release. It is no format for storage.
func (p *Partial) MarshalBinary() ([]byte, error) {
	out := bytes.NewBuffer([]byte{partialVersion})
	if p.groups == nil {
		return out.Bytes(), nil
	}
	err := gob.NewEncoder(out).Encode(marshalledPartial{p.signature, *p.groups})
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
	err := gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&m)
	if err == nil {
		err = m.Groups.Check()
	}
	if err != nil {
		return fmt.Errorf("damaged partial result: %w", err)
	}
	p.signature, p.groups = m.Signature, &m.Groups
	return nil
}
