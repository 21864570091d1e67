package format

import (
	"encoding/base64"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/display"
)

type jsonWriter struct {
	out     *Buffer
	keys    [][]byte // with the comma before and the colon after
	columns []column
	cells   []cell
}

var jsonDialect = &dialect{
	null: "null", quote: `"`, pair: [3]string{`{"re":`, `,"im":`, "}"},
	text: appendJSONString, binary: appendBase64,
}

// NewJSONL returns a Writer of one JSON object for each row.
func NewJSONL(out *Buffer, schema *arrow.Schema) (Writer, error) {
	columns, err := jsonDialect.columns(schema)
	if err != nil {
		return nil, err
	}
	w := &jsonWriter{out: out, columns: columns, cells: make([]cell, len(columns))}
	for i, field := range schema.Fields() {
		var key []byte
		if i > 0 {
			key = append(key, ',')
		}
		w.keys = append(w.keys, append(appendJSONString(key, field.Name), ':'))
	}
	return w, nil
}

func (w *jsonWriter) Write(batch arrow.RecordBatch) error {
	bind(w.cells, w.columns, batch)
	for row := range int(batch.NumRows()) {
		line := append(w.out.data, '{')
		for i, cell := range w.cells {
			line = cell(append(line, w.keys[i]...), row)
		}
		w.out.data = append(line, '}', '\n')
		if err := w.out.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

func (w *jsonWriter) Close() error { return nil }

func appendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r >= ' ' && r <= '~':
			dst = append(dst, byte(r))
		default:
			dst = display.AppendPrintable(dst, string(r))
		}
	}
	return append(dst, '"')
}

func appendBase64(dst, b []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), b), '"')
}
