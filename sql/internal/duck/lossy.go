package duck

import (
	"fmt"
	"math"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2"
)

// refuseLossy fails if a chunk has a value that DuckDB's export to Arrow would turn into another, without an error.
func (r *Result) refuseLossy(chunk bindings.DataChunk) error {
	rows := uintptr(bindings.DataChunkGetSize(chunk))
	for i := range r.Schema.NumFields() {
		find := lossy(bindings.DataChunkGetVector(chunk, bindings.IdxT(i)))
		if find == nil {
			continue
		}
		if what := find(0, rows); what != "" {
			message := fmt.Sprintf("column %s has %s, which Arrow cannot hold: cast it to VARCHAR", r.Schema.Field(i).Name, what)
			return &duckdb.Error{Type: duckdb.ErrorTypeConversion, Msg: message}
		}
	}
	return nil
}

// A finder names a value that would be changed among some rows of a vector, or returns "".
type finder func(from, to uintptr) string

// lossy returns nil if the vector's type has no such values.
func lossy(v bindings.Vector) finder {
	t := bindings.VectorGetColumnType(v)
	defer bindings.DestroyLogicalType(&t)
	switch bindings.GetTypeId(t) {
	case bindings.TypeBit, bindings.TypeBigNum, bindings.TypeTimeTZ, bindings.TypeVariant:
		return eachRow(v, func(uintptr) string { return "a BIT, BIGNUM, TIMETZ or VARIANT" })
	case bindings.TypeUHugeInt:
		return eachValue(v, "a UHUGEINT of 2^127 or more", func(n [2]int64) bool { return n[1] < 0 })
	case bindings.TypeInterval:
		return eachValue(v, "an INTERVAL whose hours make over 292 years", func(n [2]int64) bool { return !fitsNanoseconds(n[1]) })
	case bindings.TypeDate:
		return eachValue(v, "an infinite date", func(n int32) bool { return n == math.MaxInt32 || n == -math.MaxInt32 })
	case bindings.TypeTimestamp, bindings.TypeTimestampS, bindings.TypeTimestampMS, bindings.TypeTimestampNS, bindings.TypeTimestampTZ, bindings.TypeTimestampTZNS:
		return eachValue(v, "an infinite time", func(n int64) bool { return n == math.MaxInt64 || n == -math.MaxInt64 })
	case bindings.TypeList, bindings.TypeMap:
		if items := lossy(bindings.ListVectorGetChild(v)); items != nil {
			data := bindings.VectorGetData(v)
			return eachRow(v, func(row uintptr) string {
				entry := at[struct{ offset, length uint64 }](data, row)
				return items(uintptr(entry.offset), uintptr(entry.offset+entry.length))
			})
		}
	case bindings.TypeArray:
		if items, n := lossy(bindings.ArrayVectorGetChild(v)), uintptr(bindings.ArrayTypeArraySize(t)); items != nil {
			return eachRow(v, func(row uintptr) string { return items(row*n, row*n+n) })
		}
	case bindings.TypeStruct, bindings.TypeUnion:
		return lossyFields(v, bindings.StructTypeChildCount(t))
	}
	return nil
}

func lossyFields(v bindings.Vector, n bindings.IdxT) finder {
	var fields []finder
	for i := range n {
		if find := lossy(bindings.StructVectorGetChild(v, i)); find != nil {
			fields = append(fields, find)
		}
	}
	if fields == nil {
		return nil
	}
	return eachRow(v, func(row uintptr) string {
		for _, find := range fields {
			if what := find(row, row+1); what != "" {
				return what
			}
		}
		return ""
	})
}

func fitsNanoseconds(micros int64) bool {
	return micros <= math.MaxInt64/1000 && micros >= math.MinInt64/1000
}

func eachValue[T any](v bindings.Vector, what string, isLossy func(T) bool) finder {
	data := bindings.VectorGetData(v)
	return eachRow(v, func(row uintptr) string {
		if isLossy(at[T](data, row)) {
			return what
		}
		return ""
	})
}

// eachRow passes over nulls.
func eachRow(v bindings.Vector, find func(row uintptr) string) finder {
	valid := bindings.VectorGetValidity(v)
	return func(from, to uintptr) string {
		for row := from; row < to; row++ {
			if valid != nil && at[uint64](valid, row/64)>>(row%64)&1 == 0 {
				continue
			}
			if what := find(row); what != "" {
				return what
			}
		}
		return ""
	}
}

func at[T any](array unsafe.Pointer, i uintptr) (value T) {
	return *(*T)(unsafe.Add(array, i*unsafe.Sizeof(value)))
}
