package format

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/zarrq/zarrq/internal/display"
)

type maker func(*Buffer, *arrow.Schema) (Writer, error)

func csvWith(opts CSVOptions) maker {
	return func(out *Buffer, s *arrow.Schema) (Writer, error) { return NewCSV(out, s, opts) }
}

func parquetWith(groupBytes int64) maker {
	return func(out *Buffer, s *arrow.Schema) (Writer, error) { return NewParquet(out, s, groupBytes) }
}

var makers = map[string]maker{
	"table": NewTable, "csv": csvWith(CSVOptions{}), "jsonl": NewJSONL, "parquet": parquetWith(1 << 20),
	"arrow": func(out *Buffer, s *arrow.Schema) (Writer, error) { return NewArrow(out, s), nil },
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fromJSON(t arrow.DataType, text string) arrow.Array {
	a, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(text))
	return must(a, err)
}

// fixed returns an array of these values and then a null.
func fixed[T arrow.FixedWidthType](t arrow.DataType, values ...T) arrow.Array {
	valid := bytes.Repeat([]byte{0xff}, len(values)/8+1)
	valid[len(values)/8] &^= 1 << (len(values) % 8)
	values = append(values, values[0])
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid), memory.NewBufferBytes(arrow.GetBytes(values))}
	return array.MakeFromData(array.NewData(t, len(values), buffers, nil, 1, 0))
}

func dictionary(values arrow.Array) arrow.Array {
	t := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: values.DataType()}
	return array.NewDictionaryArray(t, fixed[int32](t.IndexType, 1, 2), values)
}

// batchOf names its columns a, b, and so on.
func batchOf(columns ...arrow.Array) arrow.RecordBatch {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: string(rune('a' + i)), Type: c.DataType(), Nullable: true}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
}

func writeTo(w io.Writer, newWriter maker, schema *arrow.Schema, batches ...arrow.RecordBatch) error {
	out := NewBuffer(w)
	writer, err := newWriter(out, schema)
	for i := 0; err == nil && i < len(batches); i++ {
		err = writer.Write(batches[i])
	}
	if err == nil {
		err = writer.Close()
	}
	return errors.Join(err, out.Flush())
}

func write(t *testing.T, newWriter maker, schema *arrow.Schema, batches ...arrow.RecordBatch) string {
	t.Helper()
	var out strings.Builder
	if err := writeTo(&out, newWriter, schema, batches...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func readParquet(t *testing.T, data string) (*file.Reader, arrow.Table) {
	t.Helper()
	f := must(file.NewParquetReader(strings.NewReader(data)))
	// pqarrow cannot read durations, whoever wrote them, so they are checked as numbers.
	if schema := must(pqarrow.FromParquet(f.MetaData().Schema, nil, f.MetaData().KeyValueMetadata())); schema.Field(0).Type.ID() == arrow.DURATION {
		f.MetaData().FileMetaData.KeyValueMetadata = nil
	}
	return f, must(must(pqarrow.NewFileReader(f, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)).ReadTable(t.Context()))
}

var (
	types       = arrow.PrimitiveTypes
	seconds     = &arrow.TimestampType{Unit: arrow.Second}
	complexType = arrow.StructOf(arrow.Field{Name: "re", Type: types.Float32}, arrow.Field{Name: "im", Type: types.Float32})
)

// Each sample has two values and then a null.
var samples = []struct {
	values     arrow.Array
	csv, jsonl string
	parquet    arrow.Array // what reads back, if that differs
}{
	{values: fromJSON(arrow.FixedWidthTypes.Boolean, `[true, false, null]`), csv: "true false", jsonl: "true false"},
	{values: fixed[int8](types.Int8, -128, 127), csv: "-128 127", jsonl: "-128 127"},
	{values: fixed[int16](types.Int16, -300, 0), csv: "-300 0", jsonl: "-300 0"},
	{values: fixed[int32](types.Int32, -70000, 1), csv: "-70000 1", jsonl: "-70000 1"},
	{values: fixed[int64](types.Int64, math.MinInt64, 1), csv: "-9223372036854775808 1", jsonl: "-9223372036854775808 1"},
	{values: fixed[uint8](types.Uint8, 255, 0), csv: "255 0", jsonl: "255 0"},
	{values: fixed[uint16](types.Uint16, 65535, 0), csv: "65535 0", jsonl: "65535 0"},
	{values: fixed[uint32](types.Uint32, math.MaxUint32, 0), csv: "4294967295 0", jsonl: "4294967295 0"},
	{values: fixed[uint64](types.Uint64, math.MaxUint64, 0), csv: "18446744073709551615 0", jsonl: "18446744073709551615 0"},
	{values: fixed[float32](types.Float32, 0.1, 1e-30), csv: "0.1 1e-30", jsonl: "0.1 1e-30"},
	{values: fixed(types.Float64, 3, math.Copysign(0, -1)), csv: "3.0 -0.0", jsonl: "3.0 -0.0"},
	{values: fixed(types.Float64, math.NaN(), math.Inf(-1)), csv: "NaN -Infinity", jsonl: `"NaN" "-Infinity"`},
	{values: fromJSON(arrow.BinaryTypes.String, `["東京", "", null]`), csv: `東京 ""`, jsonl: `"東京" ""`},
	{values: fromJSON(arrow.BinaryTypes.Binary, `["+/8=", "", null]`), csv: "0xfbff 0x", jsonl: `"+/8=" ""`},
	{
		values: fixed[int64](&arrow.TimestampType{Unit: arrow.Microsecond}, -1, 1_500_000),
		csv:    "1969-12-31T23:59:59.999999 1970-01-01T00:00:01.500", jsonl: `"1969-12-31T23:59:59.999999" "1970-01-01T00:00:01.500"`,
	},
	{
		values: fixed[int64](&arrow.TimestampType{Unit: arrow.Nanosecond}, 1, 0),
		csv:    "1970-01-01T00:00:00.000000001 1970-01-01T00:00:00", jsonl: `"1970-01-01T00:00:00.000000001" "1970-01-01T00:00:00"`,
	},
	{values: fixed[int64](arrow.FixedWidthTypes.Duration_s, 2*86400, 0), csv: "P2D PT0S", jsonl: `"P2D" "PT0S"`, parquet: fixed[int64](types.Int64, 2*86400, 0)},
	{
		values: fixed[int64](arrow.FixedWidthTypes.Duration_ms, -90_000_250, 5_400_000),
		csv:    "-P1DT1H0.250S PT1H30M", jsonl: `"-P1DT1H0.250S" "PT1H30M"`, parquet: fixed[int64](types.Int64, -90_000_250, 5_400_000),
	},
	{
		values: fromJSON(complexType, `[{"re": 1, "im": 2.5}, {"re": -1, "im": -3}, null]`),
		csv:    "(1.0+2.5j) (-1.0-3.0j)", jsonl: `{"re":1.0,"im":2.5} {"re":-1.0,"im":-3.0}`,
	},
	{
		values: dictionary(fixed[int64](seconds, 0, 60, 86400)),
		csv:    "1970-01-01T00:01:00 1970-01-02T00:00:00", jsonl: `"1970-01-01T00:01:00" "1970-01-02T00:00:00"`,
		parquet: fixed[int64](&arrow.TimestampType{Unit: arrow.Millisecond}, 60_000, 86_400_000),
	},
	{
		values: dictionary(fixed[int64](arrow.FixedWidthTypes.Duration_s, 0, 60, 61)),
		csv:    "PT1M PT1M1S", jsonl: `"PT1M" "PT1M1S"`, parquet: fixed[int64](types.Int64, 60, 61),
	},
	{values: dictionary(fromJSON(arrow.BinaryTypes.String, `["a", "b", "c"]`)), csv: "b c", jsonl: `"b" "c"`},
}

func TestEveryTypeInEveryFormat(t *testing.T) {
	for _, s := range samples {
		t.Run(s.values.DataType().String(), func(t *testing.T) {
			whole := batchOf(s.values)
			// The second slice starts within its buffers.
			schema, batches := whole.Schema(), []arrow.RecordBatch{whole.NewSlice(0, 1), whole.NewSlice(1, 1), whole.NewSlice(1, 3)}

			if got, want := write(t, makers["csv"], schema, batches...), strings.ReplaceAll("a "+s.csv+` "" `, " ", "\n"); got != want {
				t.Errorf("csv: got %q, want %q", got, want)
			}
			got, want := write(t, NewJSONL, schema, batches...), ""
			for _, value := range append(strings.Fields(s.jsonl), "null") {
				want += `{"a":` + value + "}\n"
			}
			if first, _, _ := strings.Cut(got, "\n"); got != want || !json.Valid([]byte(first)) {
				t.Errorf("jsonl: got %q, want %q", got, want)
			}
			cells := strings.Fields(write(t, NewTable, schema, batches...))
			if want := strings.Fields(strings.ReplaceAll(s.csv, `""`, "") + " null"); !slices.Equal(cells[2:], want) {
				t.Errorf("table: got %q, want %q", cells, want)
			}

			stream := must(ipc.NewReader(strings.NewReader(write(t, makers["arrow"], schema, batches...))))
			for _, batch := range batches {
				if !stream.Next() || !array.RecordApproxEqual(stream.RecordBatch(), batch, array.WithNaNsEqual(true), array.WithAbsTolerance(0)) {
					t.Fatalf("arrow: got %v, want %v (%v)", stream.RecordBatch(), batch, stream.Err())
				}
			}
			_, table := readParquet(t, write(t, makers["parquet"], schema, batches...))
			stored := s.values
			if s.parquet != nil {
				stored = s.parquet
			}
			if got := table.Column(0).Data().Chunk(0); !arrow.TypeEqual(got.DataType(), stored.DataType()) || !sameText(got, stored) {
				t.Errorf("parquet: got %s %v, want %s %v", got.DataType(), got, stored.DataType(), stored)
			}
		})
	}
}

func sameText(a, b arrow.Array) bool {
	same := a.Len() == b.Len()
	for i := 0; same && i < a.Len(); i++ {
		same = a.ValueStr(i) == b.ValueStr(i)
	}
	return same
}

func TestEmptyResultKeepsItsColumns(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "time", Type: seconds},
		{Name: "t", Type: types.Float32, Metadata: arrow.MetadataFrom(map[string]string{"units": "K"})},
	}, nil)
	for name, want := range map[string]string{"csv": "time,t\n", "jsonl": "", "table": "time  t\n      K\n----  -\n"} {
		if got := write(t, makers[name], schema); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	if stream := must(ipc.NewReader(strings.NewReader(write(t, makers["arrow"], schema)))); !stream.Schema().Equal(schema) || stream.Next() {
		t.Errorf("arrow: schema %v", stream.Schema())
	}
	_, table := readParquet(t, write(t, makers["parquet"], schema))
	if units, _ := table.Schema().Field(1).Metadata.GetValue("units"); table.NumRows() != 0 || units != "K" {
		t.Errorf("parquet: %d rows, schema %v", table.NumRows(), table.Schema())
	}
}

func TestFloatsReadBackExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var narrow []float32
	var wide []float64
	for i := range 20_000 {
		v := rng.NormFloat64() * math.Pow(10, float64(rng.IntN(50)-25))
		if i%3 == 2 { // a repeat, which may or may not be remembered
			v = wide[rng.IntN(i)]
		}
		narrow, wide = append(narrow, float32(v)), append(wide, v)
	}
	batch := batchOf(fixed(types.Float32, narrow...), fixed(types.Float64, wide...))
	rows := must(csv.NewReader(strings.NewReader(write(t, makers["csv"], batch.Schema(), batch))).ReadAll())
	for i := range wide {
		if row := rows[i+1]; must(strconv.ParseFloat(row[0], 32)) != float64(narrow[i]) || must(strconv.ParseFloat(row[1], 64)) != wide[i] {
			t.Fatalf("%v and %v are written as %q", narrow[i], wide[i], row)
		}
	}
	if last := rows[len(rows)-1]; !slices.Equal(last, []string{"", ""}) {
		t.Errorf("nulls are written as %q", last)
	}
}

func TestCSVText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "@a": "'@a", "+a": "'+a", "-1+1": "'-1+1", "--": "'--", " =1": "' =1", "\t=1": "\"'\t=1\"",
		"-1e": "'-1e", "-.": "'-.", "-1.2.3": "'-1.2.3", `=A("b")`: `"'=A(""b"")"`,
		"-": "-", "-5": "-5", "+1.5E-3": "+1.5E-3", "-.5": "-.5", "a=b": "a=b",
		"a,b": `"a,b"`, "a\nb": "\"a\nb\"", "a;=1": `"a;=1"`, "\x1b[2J": "\x1b[2J",
	} {
		if got := string(CSVOptions{}.appendText(nil, text)); got != want {
			t.Errorf("%q is written as %q, want %q", text, got, want)
		}
	}
	if got := string(CSVOptions{Verbatim: true, Escape: true}.appendText(nil, "=\x1b[2J")); got != `=\u001b[2J` {
		t.Errorf("verbatim and escaped: %q", got)
	}
}

func TestControlCharactersAreEscaped(t *testing.T) {
	const text = "\"\\\x00\x1b\x7f\u009b\u202e\r\n\té"
	quoted := appendJSONString(nil, text)
	var back string
	if err := json.Unmarshal(quoted, &back); err != nil || back != text || display.Printable(string(quoted)) != string(quoted) {
		t.Errorf("JSON %q reads back as %q, %v", quoted, back, err)
	}
}

func TestTableLinesUp(t *testing.T) {
	batch := batchOf(fromJSON(arrow.BinaryTypes.String, `["東京", "a\nb\u001b", null]`), fixed(types.Float64, 100.5, 2.125), fixed[int8](types.Int8, 1, -10))
	want := `a                  b     c
----------  --------  ----
東京         100.5       1
a\nb\u001b     2.125   -10
null        null      null
`
	if got := write(t, NewTable, batch.Schema(), batch); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func longBatch(rows int) arrow.RecordBatch {
	rng := rand.New(rand.NewPCG(3, 4))
	times, lons, values := make([]int64, rows), make([]float32, rows), make([]float32, rows)
	for i := range rows {
		times[i], lons[i], values[i] = int64(i/50_000)*3600, float32(i%1440)/4, 280+rng.Float32()
	}
	return batchOf(fixed(seconds, times...), fixed(types.Float32, lons...), fixed(types.Float32, values...))
}

func TestTextAllocatesNothingPerCell(t *testing.T) {
	var columns []arrow.Array
	for _, s := range samples {
		columns = append(columns, must(array.Concatenate(slices.Repeat([]arrow.Array{s.values}, 1000), memory.DefaultAllocator)))
	}
	batch := batchOf(columns...)
	for _, name := range []string{"table", "csv", "jsonl"} {
		w := must(makers[name](NewBuffer(io.Discard), batch.Schema()))
		if allocs := testing.AllocsPerRun(2, func() { _ = w.Write(batch) }); allocs > float64(5*len(columns)) {
			t.Errorf("%s: %v allocations for %d rows of %d columns", name, allocs, batch.NumRows(), len(columns))
		}
	}
}

// A recorder keeps the slices that it is given, or fails.
type recorder struct {
	writes [][]byte
	err    error
}

func (r *recorder) Write(p []byte) (int, error) {
	r.writes = append(r.writes, p)
	return len(p), r.err
}

func TestArrowGathersSmallBuffersAndPassesLargeOnes(t *testing.T) {
	batch := longBatch(100_000)
	var small, large recorder
	if err := writeTo(&small, makers["arrow"], batch.Schema(), slices.Repeat([]arrow.RecordBatch{batch.NewSlice(0, 1)}, 1000)...); err != nil || len(small.writes) > 10 {
		t.Errorf("1000 tiny batches take %d writes, %v", len(small.writes), err)
	}
	err := writeTo(&large, makers["arrow"], batch.Schema(), batch)
	for _, column := range batch.Columns() {
		first := &column.Data().Buffers()[1].Bytes()[0]
		if err != nil || !slices.ContainsFunc(large.writes, func(p []byte) bool { return &p[0] == first }) {
			t.Errorf("a buffer of %s was copied, %v", column.DataType(), err)
		}
	}
}

func TestParquetDeclaresDurations(t *testing.T) {
	durations := fixed[int64](arrow.FixedWidthTypes.Duration_ms, 1, 2)
	batch := batchOf(durations, dictionary(durations))
	meta := must(file.NewParquetReader(strings.NewReader(write(t, makers["parquet"], batch.Schema(), batch)))).MetaData()
	for _, field := range must(pqarrow.FromParquet(meta.Schema, nil, meta.KeyValueMetadata())).Fields() {
		if !arrow.TypeEqual(field.Type, durations.DataType()) {
			t.Errorf("column %s reads as %s", field.Name, field.Type)
		}
	}
}

func TestTheFarthestTimes(t *testing.T) {
	for seconds, want := range map[int64]string{
		math.MinInt64 + 1: "-292277022657-01-27T08:29:53",
		-1<<62 - 1:        "-146138510344-07-14T16:14:55",
		-1 << 62:          "-146138510344-07-14T16:14:56",
		math.MaxInt64:     "292277026596-12-04T15:30:07",
	} {
		if got := string(appendTime(nil, seconds, arrow.Second)); got != want {
			t.Errorf("%d is written as %s, want %s", seconds, got, want)
		}
	}
}

func TestParquetRowGroups(t *testing.T) {
	batch := longBatch(999) // 16,000 bytes
	for groupBytes, want := range map[int64]int{1 << 30: 1, 64_000: 5} {
		f, table := readParquet(t, write(t, parquetWith(groupBytes), batch.Schema(), slices.Repeat([]arrow.RecordBatch{batch}, 20)...))
		codec := must(f.MetaData().RowGroup(0).ColumnChunk(0)).Compression()
		if f.NumRowGroups() != want || table.NumRows() != 20_000 || codec != compress.Codecs.Zstd {
			t.Errorf("%d bytes: %d groups, want %d; %d rows; %v", groupBytes, f.NumRowGroups(), want, table.NumRows(), codec)
		}
	}
}

func TestAFailedWriteIsReportedOnce(t *testing.T) {
	batch := longBatch(20_000)
	for name, newWriter := range makers {
		full := recorder{err: errors.New("disk full")}
		if err := writeTo(&full, newWriter, batch.Schema(), batch); !errors.Is(err, full.err) || len(full.writes) != 1 {
			t.Errorf("%s: %v after %d writes", name, err, len(full.writes))
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	batch := longBatch(128 << 10)
	for _, name := range []string{"table", "csv", "jsonl", "arrow", "parquet"} {
		b.Run(name, func(b *testing.B) {
			w := must(makers[name](NewBuffer(io.Discard), batch.Schema()))
			for b.Loop() {
				if err := w.Write(batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(batch.NumRows()), "ns/row")
		})
	}
}
