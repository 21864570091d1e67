package format

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/rivo/uniseg"

	"github.com/zarrq/zarrq/internal/display"
)

const (
	// A table holds back this many rows, or bytes of them, to measure its
	// columns. A wider cell after them widens its column from there on.
	heldRows  = 1000
	heldBytes = 1 << 20
	// maxPadding keeps one long text from padding every other row.
	maxPadding = 60
)

// A tableColumn lines cells up at a point within them: the start of a text,
// the decimal point of a float, the end of any other number.
type tableColumn struct {
	text, float   bool
	before, after int // widths on either side of that point
}

type tableWriter struct {
	out     *Buffer
	columns []column
	cells   []cell
	layout  []tableColumn
	heading [][][]byte // names, then units if there are any; nil once written
	held    []byte     // the cells of rows not yet written
	ends    []int      // where each of those cells ends
}

// NewTable returns a Writer of aligned columns under their names and units.
// Control characters are always escaped.
func NewTable(out *Buffer, schema *arrow.Schema) (Writer, error) {
	d := &dialect{null: "null", pair: [3]string{"(", "", "j)"}, signed: true, text: display.AppendPrintable, binary: appendHex}
	columns, err := d.columns(schema)
	if err != nil {
		return nil, err
	}
	w := &tableWriter{out: out, columns: columns, cells: make([]cell, len(columns))}
	var names, units [][]byte
	for _, field := range schema.Fields() {
		t := field.Type
		if dictionary, ok := t.(*arrow.DictionaryType); ok {
			t = dictionary.ValueType
		}
		float := arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID())
		w.layout = append(w.layout, tableColumn{text: !float && !arrow.IsInteger(t.ID()), float: float})
		unit, _ := field.Metadata.GetValue("units")
		names, units = append(names, display.AppendPrintable(nil, field.Name)), append(units, display.AppendPrintable(nil, unit))
	}
	w.heading = [][][]byte{names}
	if slices.ContainsFunc(units, func(unit []byte) bool { return len(unit) > 0 }) {
		w.heading = append(w.heading, units)
	}
	return w, nil
}

func (w *tableWriter) Write(batch arrow.RecordBatch) error {
	bind(w.cells, w.columns, batch)
	for row := range int(batch.NumRows()) {
		for i, cell := range w.cells {
			start := len(w.held)
			w.held = cell(w.held, row)
			w.ends = append(w.ends, len(w.held))
			c := &w.layout[i]
			before, after := c.split(w.held[start:])
			c.before, c.after = max(c.before, before), max(c.after, min(after, maxPadding))
		}
		if len(w.ends) >= heldRows*len(w.cells) || len(w.held) >= heldBytes {
			if err := w.writeHeld(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *tableWriter) Close() error { return w.writeHeld() }

func (w *tableWriter) writeHeld() error {
	if w.heading != nil {
		w.writeHeading()
	}
	start, i := 0, 0
	for _, end := range w.ends {
		text := w.held[start:end]
		before, after := w.layout[i].split(text)
		w.put(i, text, w.layout[i].before-before, w.layout[i].after-after)
		start, i = end, (i+1)%len(w.layout)
	}
	w.held, w.ends = w.held[:0], w.ends[:0]
	return w.out.flushIfFull()
}

func (w *tableWriter) writeHeading() {
	rule := make([][]byte, len(w.layout))
	for i := range w.layout {
		c := &w.layout[i]
		for _, line := range w.heading {
			if c.text {
				c.after = max(c.after, width(line[i]))
			} else {
				c.before = max(c.before, width(line[i])-c.after)
			}
		}
		rule[i] = bytes.Repeat([]byte{'-'}, c.before+c.after)
	}
	for _, line := range append(w.heading, rule) {
		for i, text := range line {
			if spare := len(rule[i]) - width(text); w.layout[i].text {
				w.put(i, text, 0, spare)
			} else {
				w.put(i, text, spare, 0)
			}
		}
	}
	w.heading = nil
}

// put writes column i's part of a line, between so many spaces.
func (w *tableWriter) put(i int, text []byte, left, right int) {
	line := append(appendSpaces(w.out.data, left), text...)
	if i < len(w.layout)-1 {
		w.out.data = appendSpaces(line, max(right, 0)+2)
		return
	}
	if len(text) == 0 {
		line = bytes.TrimRight(line, " ")
	}
	w.out.data = append(line, '\n')
}

// split returns the widths of a cell before and after the point of alignment.
func (c *tableColumn) split(text []byte) (before, after int) {
	if c.text {
		return 0, width(text)
	}
	if point := bytes.IndexByte(text, '.'); c.float && point >= 0 {
		return point, len(text) - point
	}
	return len(text), 0
}

// width returns how many places text takes on a terminal.
func width(text []byte) int {
	if utf8.RuneCount(text) == len(text) {
		return len(text)
	}
	total := 0
	for state := -1; len(text) > 0; {
		var places int
		_, text, places, state = uniseg.FirstGraphemeCluster(text, state)
		total += places
	}
	return total
}

func appendSpaces(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, ' ')
	}
	return dst
}
