package batchfile

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
)

// Field numbers in Arrow's File.fbs, Message.fbs and Schema.fbs.
const (
	footerSchema, footerBatches                                            = 1, 3
	messageKind, messageHeader                                             = 1, 2
	batchLength, batchNodes, batchBuffers, batchCompression, batchVariadic = 0, 1, 2, 3, 4
	schemaEndianness, schemaFields, schemaMetadata                         = 0, 1, 2
	fieldName, fieldKind, fieldType, fieldDictionary                       = 0, 2, 3, 4
	pairKey, pairValue                                                     = 0, 1

	kindRecordBatch = 3
)

// Members of the union Type.
const (
	typeInt = iota + 2
	typeFloat
	typeBinary
	typeUtf8
	typeBool
	typeDecimal
	typeDate
	typeTime
	typeTimestamp
	typeInterval
	typeFixedBinary = 15
	typeDuration    = 18
	typeLargeBinary = 19
	typeLargeUtf8   = 20
	typeBinaryView  = 23
	typeUtf8View    = 24
)

func readSchema(schema table) (*arrow.Schema, error) {
	if schema.number(schemaEndianness, 2, 0) != 0 {
		return nil, errors.New("the file is big-endian")
	}
	for i := range schema.count(schemaMetadata) {
		if pair := schema.element(schemaMetadata, i); pair.text(pairKey) == versionKey && pair.text(pairValue) != version {
			return nil, fmt.Errorf("%w %.20q", ErrVersion, pair.text(pairValue))
		}
	}
	n := schema.count(schemaFields)
	if n > maxColumns {
		return nil, fmt.Errorf("%d columns are more than %d", n, maxColumns)
	}
	fields := make([]arrow.Field, n)
	for i := range fields {
		f := schema.element(schemaFields, i)
		fields[i] = arrow.Field{Name: f.text(fieldName), Nullable: true, Type: readType(f.number(fieldKind, 1, 0), f.child(fieldType))}
		if fields[i].Type == nil || f.has(fieldDictionary) {
			return nil, fmt.Errorf("column %.40q is not of a flat, ordered type", fields[i].Name)
		}
	}
	return arrow.NewSchema(fields, nil), nil
}

var (
	integers = map[[2]int64]arrow.DataType{ // by bits and signedness
		{8, 1}: arrow.PrimitiveTypes.Int8, {16, 1}: arrow.PrimitiveTypes.Int16,
		{32, 1}: arrow.PrimitiveTypes.Int32, {64, 1}: arrow.PrimitiveTypes.Int64,
		{8, 0}: arrow.PrimitiveTypes.Uint8, {16, 0}: arrow.PrimitiveTypes.Uint16,
		{32, 0}: arrow.PrimitiveTypes.Uint32, {64, 0}: arrow.PrimitiveTypes.Uint64,
	}
	plain = map[int64]arrow.DataType{
		typeBinary: arrow.BinaryTypes.Binary, typeUtf8: arrow.BinaryTypes.String,
		typeLargeBinary: arrow.BinaryTypes.LargeBinary, typeLargeUtf8: arrow.BinaryTypes.LargeString,
		typeBinaryView: arrow.BinaryTypes.BinaryView, typeUtf8View: arrow.BinaryTypes.StringView,
		typeBool: arrow.FixedWidthTypes.Boolean,
	}
)

// readType returns nil for a type that is not flat and ordered.
func readType(kind int64, t table) arrow.DataType {
	switch kind {
	case typeInt:
		return integers[[2]int64{t.number(0, 4, 0), t.number(1, 1, 0)}]
	case typeFloat:
		return choose(t.number(0, 2, 0), arrow.FixedWidthTypes.Float16, arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Float64)
	case typeDecimal:
		precision, scale := int32(t.number(0, 4, 0)), int32(t.number(1, 4, 0))
		switch t.number(2, 4, 128) {
		case 32:
			return &arrow.Decimal32Type{Precision: precision, Scale: scale}
		case 64:
			return &arrow.Decimal64Type{Precision: precision, Scale: scale}
		case 128:
			return &arrow.Decimal128Type{Precision: precision, Scale: scale}
		case 256:
			return &arrow.Decimal256Type{Precision: precision, Scale: scale}
		}
	case typeDate:
		return choose(t.number(0, 2, 1), arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Date64)
	case typeTime:
		types := &arrow.FixedWidthTypes
		return choose(t.number(0, 2, 1), types.Time32s, types.Time32ms, types.Time64us, types.Time64ns)
	case typeTimestamp:
		if unit := arrow.TimeUnit(t.number(0, 2, 0)); arrow.Second <= unit && unit <= arrow.Nanosecond {
			return &arrow.TimestampType{Unit: unit, TimeZone: t.text(1)}
		}
	case typeDuration:
		types := &arrow.FixedWidthTypes
		return choose(t.number(0, 2, 1), types.Duration_s, types.Duration_ms, types.Duration_us, types.Duration_ns)
	case typeInterval:
		return choose(t.number(0, 2, 0), arrow.FixedWidthTypes.MonthInterval)
	case typeFixedBinary:
		if width := t.number(0, 4, 0); width > 0 {
			return &arrow.FixedSizeBinaryType{ByteWidth: int(width)}
		}
	}
	return plain[kind]
}

func choose(i int64, types ...arrow.DataType) arrow.DataType {
	if i < 0 || i >= int64(len(types)) {
		return nil
	}
	return types[i]
}
