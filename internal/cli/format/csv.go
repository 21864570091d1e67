package format

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/display"
)

// CSVOptions says how stored text is written.
type CSVOptions struct {
	// Verbatim leaves out the apostrophe before a spreadsheet formula.
	Verbatim bool
	// Escape writes control characters as escapes, for a terminal.
	Escape bool
}

type csvWriter struct {
	out     *Buffer
	columns []column
	cells   []cell
}

// NewCSV returns a Writer of comma-separated values under a header.
func NewCSV(out *Buffer, schema *arrow.Schema, opts CSVOptions) (Writer, error) {
	d := &dialect{pair: [3]string{"(", "", "j)"}, signed: true, text: opts.appendText, binary: appendHex}
	if schema.NumFields() == 1 {
		d.null = `""` // most readers skip a blank line
	}
	columns, err := d.columns(schema)
	if err != nil {
		return nil, err
	}
	for i, field := range schema.Fields() {
		if i > 0 {
			out.data = append(out.data, ',')
		}
		out.data = d.text(out.data, field.Name)
	}
	out.data = append(out.data, '\n')
	return &csvWriter{out: out, columns: columns, cells: make([]cell, len(columns))}, nil
}

func (w *csvWriter) Write(batch arrow.RecordBatch) error {
	bind(w.cells, w.columns, batch)
	for row := range int(batch.NumRows()) {
		line := w.out.data
		for i, cell := range w.cells {
			if i > 0 {
				line = append(line, ',')
			}
			line = cell(line, row)
		}
		w.out.data = append(line, '\n')
		if err := w.out.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

func (w *csvWriter) Close() error { return nil }

func (o CSVOptions) appendText(dst []byte, s string) []byte {
	// Spreadsheets in many countries also split at semicolons or tabs, which
	// would let a formula start in the middle of an unquoted field.
	quoted := s == "" || strings.ContainsAny(s, ",\"\r\n;\t")
	if quoted {
		dst = append(dst, '"')
	}
	if !o.Verbatim && isFormula(s) {
		dst = append(dst, '\'')
	}
	for more := true; more; {
		var part string
		part, s, more = strings.Cut(s, `"`)
		if o.Escape {
			dst = display.AppendPrintable(dst, part)
		} else {
			dst = append(dst, part...)
		}
		if more {
			dst = append(dst, `""`...)
		}
	}
	if quoted {
		dst = append(dst, '"')
	}
	return dst
}

// isFormula reports whether a spreadsheet may run s. Some trim it first.
func isFormula(s string) bool {
	s = strings.TrimLeft(s, " \t\r\n")
	if s == "" {
		return false
	}
	switch s[0] {
	case '=', '@':
		return true
	case '+', '-':
		return s != "-" && !isNumber(s[1:])
	}
	return false
}

// isNumber reports whether s is an unsigned decimal number, as in 1.5e-3.
func isNumber(s string) bool {
	const digits = "0123456789"
	if at := strings.IndexAny(s, "eE"); at >= 0 {
		exponent := s[at+1:]
		if exponent != "" && (exponent[0] == '+' || exponent[0] == '-') {
			exponent = exponent[1:]
		}
		if exponent == "" || strings.TrimLeft(exponent, digits) != "" {
			return false
		}
		s = s[:at]
	}
	rest := strings.Trim(s, digits)
	return rest != s && (rest == "" || rest == ".")
}
