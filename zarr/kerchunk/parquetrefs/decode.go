package parquetrefs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/kerchunk"
)

const (
	// maxBytes bounds a decoded page, and the texts and raw values of a file together.
	maxBytes  = 256 << 20
	batchRows = 4096
	// null stands for a number that is absent.
	null = math.MinInt64
)

// Decode is a [kerchunk.ParquetDecoder]. It reads the columns path, offset, size
// and raw, of which any may be missing. A damaged file gives an error.
func Decode(data []byte, maxRows int) (rows []kerchunk.Row, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library trusts some of what it reads
			rows, err = nil, fmt.Errorf("it is damaged: %v", cause)
		}
	}()
	if err := checkFooter(data); err != nil {
		return nil, fmt.Errorf("its footer cannot be read: %w", err)
	}
	props := parquet.NewReaderProperties(allocator)
	props.MaxCompressedPageSize, props.MaxUncompressedPageSize = int64(len(data)), maxBytes
	props.BufferedStreamEnabled = true // or a column gets a buffer of whatever size it claims
	r, err := file.NewParquetReader(bytes.NewReader(data), file.WithReadProps(props))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if r.NumRows() < 0 || r.NumRows() > int64(maxRows) {
		return nil, fmt.Errorf("it has %d rows, and record_size is %d", r.NumRows(), maxRows)
	}
	if schema := r.MetaData().Schema; schema.ColumnIndexByName("path") < 0 && schema.ColumnIndexByName("raw") < 0 {
		return nil, errors.New(`it has neither of the columns "path" and "raw"`)
	}
	rows = make([]kerchunk.Row, r.NumRows())
	for i := range rows {
		rows[i].Offset, rows[i].Size = null, null
	}
	d, rest := decoder{file: r, maxRows: maxRows, room: maxBytes, paths: map[string]string{}}, rows
	for g := range r.NumRowGroups() {
		group := r.RowGroup(g)
		if group.NumRows() < 0 || group.NumRows() > int64(len(rest)) {
			return nil, errRows
		}
		for _, name := range [...]string{"path", "offset", "size", "raw"} {
			if i := r.MetaData().Schema.ColumnIndexByName(name); i >= 0 {
				if err := d.column(group, i, name, rest[:group.NumRows()]); err != nil {
					return nil, fmt.Errorf("column %q: %w", name, err)
				}
			}
		}
		rest = rest[group.NumRows():]
	}
	if len(rest) > 0 {
		return nil, errRows
	}
	for i := range rows {
		if row := &rows[i]; row.Offset == null && row.Size == null {
			row.Offset, row.Size = 0, 0
		}
	}
	return rows, nil
}

var errRows = errors.New("it is damaged: its counts of rows disagree")

type decoder struct {
	file    *file.Reader
	maxRows int
	room    int
	paths   map[string]string
}

func (d *decoder) column(group *file.RowGroupReader, i int, name string, rows []kerchunk.Row) (err error) {
	all, err := group.GetColumnPageReader(i)
	if err != nil {
		return err
	}
	// A dictionary may hold the values of other row groups too.
	pages := &checkedPages{PageReader: all, rows: d.maxRows}
	//nolint:staticcheck // no other call reads from our pages, whose counts are checked first
	column := file.NewColumnReader(d.file.MetaData().Schema.Column(i), pages, allocator, d.file.BufferPool())
	defer column.Close()
	defer func() { err = cmp.Or(pages.err, err) }()
	if column.Descriptor().MaxRepetitionLevel() > 0 {
		return errors.New("it holds lists")
	}
	number := func(row *kerchunk.Row, n int64) error {
		switch name {
		case "offset":
			row.Offset = n
		case "size":
			row.Size = n
		default: // a column of nulls alone may have any type
			return errors.New("it holds numbers")
		}
		return nil
	}
	required := column.Descriptor().MaxDefinitionLevel()
	switch c := column.(type) {
	case *file.ByteArrayColumnChunkReader:
		return each(c.ReadBatchInPage, required, rows, func(row *kerchunk.Row, v parquet.ByteArray) error { return d.text(row, name, v) })
	case *file.Int64ColumnChunkReader:
		return each(c.ReadBatch, required, rows, number)
	case *file.Int32ColumnChunkReader:
		return each(c.ReadBatch, required, rows, func(row *kerchunk.Row, n int32) error { return number(row, int64(n)) })
	case *file.Float64ColumnChunkReader: // as pandas keeps whole numbers with nulls among them
		return each(c.ReadBatch, required, rows, func(row *kerchunk.Row, x float64) error {
			if math.IsNaN(x) {
				return nil
			} else if x != math.Trunc(x) || math.Abs(x) > 1<<53 {
				return fmt.Errorf("%v is not a whole number", x)
			}
			return number(row, int64(x))
		})
	}
	return fmt.Errorf("the type %s: %w", column.Type(), errors.ErrUnsupported)
}

func (d *decoder) text(row *kerchunk.Row, name string, v []byte) error {
	switch name {
	case "raw":
		row.Raw, d.room = append([]byte{}, v...), d.room-len(v)
	case "path":
		if row.Path = d.paths[string(v)]; row.Path == "" {
			row.Path, d.room = string(v), d.room-len(v)
			d.paths[row.Path] = row.Path
		}
	default:
		return errors.New("it holds text")
	}
	if d.room < 0 {
		return fmt.Errorf("decoded, it is %w of %d bytes", zarr.ErrTooLarge, maxBytes)
	}
	return nil
}

// each calls set for each row in which a column is not null, which its level tells.
func each[T any](read func(int64, []T, []int16, []int16) (int64, int, error), present int16, rows []kerchunk.Row, set func(*kerchunk.Row, T) error) error {
	values, levels := make([]T, min(len(rows), batchRows)), make([]int16, min(len(rows), batchRows))
	for len(rows) > 0 {
		n, found, err := read(int64(min(len(rows), batchRows)), values, levels, nil)
		if err != nil {
			return err
		} else if n == 0 {
			return errRows
		}
		unused := values[:found]
		for i := range rows[:n] {
			if present > 0 && levels[i] != present {
				continue
			} else if len(unused) == 0 {
				return errRows
			}
			if err := set(&rows[i], unused[0]); err != nil {
				return err
			}
			unused = unused[1:]
		}
		rows = rows[n:]
	}
	return nil
}
