package place

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the most bytes in a row of CSV.
const MaxLine = 1 << 20

// Decode returns the UTF-8 of text that is in UTF-8, or in UTF-16 with a byte order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadCSV reads a table as people save it. Package places describes the rules.
func ReadCSV(r io.Reader) (*Table, error) {
	text := bufio.NewReaderSize(&lineFeeds{r: bufio.NewReader(Decode(r))}, MaxLine+1)
	head, err := text.Peek(MaxLine + 1)
	if err != nil && err != io.EOF {
		return nil, err
	}
	start, ok := findHeader(head, err == io.EOF)
	switch {
	case !ok && err == nil:
		return nil, errors.New("no header in the first MiB: a line is longer than that, or the file is not CSV")
	case !ok:
		return nil, errors.New("the file is empty: expected a header, and a line for each point")
	}
	if _, err := text.Discard(start.offset); err != nil {
		return nil, err
	}
	limited := &rowLimit{r: text}
	in := csvReader{csv: newCSV(limited, start.delimiter), limit: limited, skipped: int64(bytes.Count(head[:start.offset], []byte("\n")))}
	in.csv.ReuseRecord = true
	return in.table()
}

// lineFeeds turns a lone carriage return, with which Excel for Mac can end lines, into a line feed. Package csv would take all such lines for one.
type lineFeeds struct{ r *bufio.Reader }

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	for rest := p[:n]; ; {
		at := bytes.IndexByte(rest, '\r')
		if at < 0 {
			return n, err
		}
		next := rest[at+1:]
		if len(next) == 0 {
			var failed error
			if next, failed = l.r.Peek(1); err == nil && failed != io.EOF {
				err = failed
			}
		}
		if !bytes.HasPrefix(next, []byte("\n")) {
			rest[at] = '\n'
		}
		rest = rest[at+1:]
	}
}

func newCSV(r io.Reader, delimiter rune) *csv.Reader {
	in := csv.NewReader(r)
	// Trimming would swallow a tab, and with it an empty field.
	in.Comma, in.FieldsPerRecord, in.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return in
}

var errLongLine = errors.New("is longer than 1 MiB, or opens a quote that is never closed")

// A rowLimit ends a row that is too long before it fills the memory.
type rowLimit struct {
	r           io.Reader
	read, start int64
}

func (l *rowLimit) Read(p []byte) (int, error) {
	if l.read-l.start > 2*MaxLine {
		return 0, errLongLine
	}
	n, err := l.r.Read(p)
	l.read += int64(n)
	return n, err
}

type csvReader struct {
	csv     *csv.Reader
	limit   *rowLimit
	skipped int64 // the lines above the header
	line    int64 // where the last row starts
}

// next returns the trimmed cells of the next row that is not blank, up to the last that is not empty.
func (r *csvReader) next() ([]string, error) {
	for {
		cells, err := r.csv.Read()
		if len(cells) > 0 {
			line, _ := r.csv.FieldPos(0)
			r.line = r.skipped + int64(line)
		}
		if errors.Is(err, errLongLine) || r.csv.InputOffset()-r.limit.start > MaxLine+2 {
			return nil, fmt.Errorf("line %d %w", r.line, errLongLine)
		}
		// Lazy quotes would let one that is left open swallow the points below it.
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf(`line %d has a stray or unclosed quote: put the whole value in double quotes, and write a quote within it as ""`, r.skipped+int64(bad.StartLine))
		}
		if r.limit.start = r.csv.InputOffset(); err != nil {
			return nil, err
		}
		for _, cell := range cells {
			if !utf8.ValidString(cell) || strings.Contains(cell, "\x00") {
				return nil, fmt.Errorf("line %d is not UTF-8: save the file as UTF-8", r.line)
			}
		}
		if cells = trimCells(cells); len(cells) > 0 {
			return cells, nil
		}
	}
}

func trimCells(cells []string) []string {
	n := 0
	for i, cell := range cells {
		if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
			n = i + 1
		}
	}
	return cells[:n]
}

func (r *csvReader) table() (*Table, error) {
	header, err := r.next()
	if err != nil {
		return nil, err
	}
	t := &Table{Lines: []int64{}}
	for i, name := range header {
		if name == "" {
			name = fmt.Sprint("column", i)
		}
		t.Columns = append(t.Columns, Column{Name: name, Cells: []string{}})
	}
	if err := t.checkNames(); err != nil {
		return nil, fmt.Errorf("line %d: %w", r.line, err)
	}
	for given := 0; ; t.Len++ {
		cells, err := r.next()
		switch given += len(cells); {
		case errors.Is(err, io.EOF):
			t.inferTypes()
			return t, nil
		case err != nil:
			return nil, err
		case len(cells) > len(t.Columns):
			return nil, fmt.Errorf("line %d has %d fields, but the header has %d: put a value that holds a %q in double quotes", r.line, len(cells), len(t.Columns), r.csv.Comma)
		case t.Len == MaxRows:
			return nil, ErrTooMany
		case isTooSparse(t.Len, len(t.Columns), given):
			return nil, errSparse
		}
		t.Lines = append(t.Lines, r.line)
		for i := range t.Columns {
			cell := ""
			if i < len(cells) {
				cell = cells[i]
			}
			t.Columns[i].Cells = append(t.Columns[i].Cells, cell)
		}
	}
}
