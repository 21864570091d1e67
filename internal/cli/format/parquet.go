package format

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

const (
	groupRows = 1 << 20
	// dictionaryBytes holds any usual axis. A column of measurements outgrows
	// it early, and so wastes little time on hashing.
	dictionaryBytes = 128 << 10
)

type parquetWriter struct {
	file       *pqarrow.FileWriter
	stored     *arrow.Schema
	groupBytes int64
	rows, size int64 // of the open row group
}

// NewParquet returns a Writer of zstd-compressed Parquet. A row group, which
// is held in memory, ends with the batch that brings it to 2^20 rows or to
// groupBytes before compression.
func NewParquet(out *Buffer, schema *arrow.Schema, groupBytes int64) (Writer, error) {
	fields, restored := schema.Fields(), schema.Fields()
	for i, field := range fields {
		// Readers would not restore the durations within a dictionary.
		if dictionary, ok := field.Type.(*arrow.DictionaryType); ok && dictionary.ValueType.ID() == arrow.DURATION {
			restored[i].Type = dictionary.ValueType
		}
		if field.Type.ID() == arrow.INTERVAL_MONTH_DAY_NANO {
			restored[i].Type = arrow.FixedWidthTypes.Duration_us
		}
		fields[i].Type = storedType(field.Type)
	}
	metadata := schema.Metadata()
	stored := arrow.NewSchema(fields, nil)
	file, err := pqarrow.NewFileWriter(stored, out, parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Zstd),
		parquet.WithCompressionLevel(1),
		parquet.WithDictionaryPageSizeLimit(dictionaryBytes),
		parquet.WithMaxRowGroupLength(math.MaxInt64),
	), pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, err
	}

	// Arrow readers restore durations and field metadata from this entry.
	var message bytes.Buffer
	if err := ipc.NewWriter(&message, ipc.WithSchema(arrow.NewSchema(restored, &metadata))).Close(); err != nil {
		return nil, err
	}
	if err := file.AppendKeyValueMetadata("ARROW:schema", base64.StdEncoding.EncodeToString(message.Bytes())); err != nil {
		return nil, err
	}
	return &parquetWriter{file: file, stored: stored, groupBytes: groupBytes}, nil
}

// storedType avoids two gaps in pqarrow: it refuses durations and intervals, and it does not
// convert a dictionary of timestamps in seconds to the unit that it declares.
func storedType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return storedType(t.ValueType)
	case *arrow.DurationType, *arrow.MonthDayNanoIntervalType:
		return arrow.PrimitiveTypes.Int64
	}
	return t
}

// storedArray returns a new reference to the values of a in their storedType.
func storedArray(a arrow.Array) (arrow.Array, error) {
	switch a := a.(type) {
	case *array.Dictionary:
		values, err := storedArray(a.Dictionary())
		if err != nil {
			return nil, err
		}
		defer values.Release()
		return compute.TakeArray(context.Background(), values, a.Indices())
	case *array.Duration:
		data := array.NewData(arrow.PrimitiveTypes.Int64, a.Len(), a.Data().Buffers(), nil, a.NullN(), a.Data().Offset())
		defer data.Release()
		return array.MakeFromData(data), nil
	case *array.MonthDayNanoInterval:
		return microseconds(a)
	}
	a.Retain()
	return a, nil
}

func (w *parquetWriter) Write(batch arrow.RecordBatch) error {
	if batch.NumRows() == 0 {
		return nil
	}
	if w.rows >= groupRows || w.size >= w.groupBytes {
		if err := w.file.NewBufferedRowGroupChecked(); err != nil {
			return err
		}
		w.rows, w.size = 0, 0
	}
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		stored, err := storedArray(column)
		if err != nil {
			return fmt.Errorf("column %s: %w", batch.ColumnName(i), err)
		}
		defer stored.Release()
		columns[i] = stored
		w.size += valueBytes(stored)
	}
	w.rows += batch.NumRows()
	stored := array.NewRecordBatch(w.stored, columns, batch.NumRows())
	defer stored.Release()
	return w.file.WriteBuffered(stored)
}

// valueBytes is about the size of a's own values. Its buffers may be larger.
func valueBytes(a arrow.Array) int64 {
	switch a := a.(type) {
	case array.BinaryLike:
		return int64(len(a.ValueBytes()) + 4*a.Len())
	case *array.Struct:
		var size int64
		for i := range a.NumField() {
			size += valueBytes(a.Field(i))
		}
		return size
	}
	if t, ok := a.DataType().(arrow.FixedWidthDataType); ok {
		return int64(a.Len()) * int64(t.BitWidth()) / 8
	}
	return 0
}

func (w *parquetWriter) Close() error { return w.file.Close() }
