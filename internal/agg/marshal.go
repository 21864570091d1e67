package agg

import (
	"bytes"
	"encoding/gob"
	"errors"
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
)

type marshalledGroups struct {
	Inputs []vec.Kind
	Calls  []Call
	Merged bool
	Keys   int
	Rows   vec.Batch
}

// MarshalBinary encodes g for another process that runs the same code.
func (g *Groups) MarshalBinary() ([]byte, error) {
	rows, s := g.Batch(0, g.Len()), g.Spec()
	defer rows.Release()
	m := marshalledGroups{s.Inputs, s.Calls, s.Merged, len(g.Keys), vec.Batch{Len: rows.Len, Columns: slices.Clone(rows.Columns)}}
	for i := range m.Rows.Columns {
		m.Rows.Columns[i].Mem = nil
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(m)
	return out.Bytes(), err
}

// UnmarshalBinary sets g to what [Groups.MarshalBinary] has encoded.
func (g *Groups) UnmarshalBinary(data []byte) error {
	var m marshalledGroups
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&m); err != nil {
		return err
	}
	s, err := NewSpec(m.Inputs, m.Calls, m.Merged)
	if err != nil {
		return err
	}
	var kinds []vec.Kind
	n, ok := m.Rows.Len, m.Keys >= 0 && m.Keys <= len(m.Rows.Columns) && m.Rows.Len >= 0 && m.Rows.Len <= len(data)
	for i, c := range m.Rows.Columns {
		if ok = ok && c.Kind <= vec.Text && c.Kind.IsOrdered() && c.Len == n && (c.Valid == nil || len(c.Valid) >= (n+7)/8); !ok {
			break
		}
		if ok = len(c.Data) == n*c.Kind.Width() && (len(c.Text) == n || c.Kind != vec.Text); ok {
			m.Rows.Columns[i].Data = append(resized([]byte(nil), len(c.Data))[:0], c.Data...) // aligned
		}
		kinds = append(kinds, c.Kind)
	}
	if !ok || !slices.Equal(kinds[m.Keys:], s.columns) {
		return errors.New("its columns do not agree")
	}
	*g = *s.NewGroups(kinds[:m.Keys])
	g.MergeBatch(&m.Rows)
	return nil
}
