package format

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestTypesOfSQLAsText(t *testing.T) {
	text, interval := arrow.BinaryTypes.String, arrow.FixedWidthTypes.MonthDayNanoInterval
	for _, c := range []struct {
		typ              arrow.DataType
		value, csv, json string
	}{
		{&arrow.Decimal128Type{Precision: 38}, `"99999999999999999999999999999999999999"`, strings.Repeat("9", 38), strings.Repeat("9", 38)},
		{&arrow.Decimal128Type{Precision: 5, Scale: 2}, `"-0.50"`, "-0.50", "-0.50"},
		{arrow.FixedWidthTypes.Date32, `"2020-02-29"`, "2020-02-29", `"2020-02-29"`},
		{arrow.FixedWidthTypes.Time64us, `"01:02:03.5"`, "01:02:03.500", `"01:02:03.500"`},
		{arrow.FixedWidthTypes.Timestamp_s, `0`, "1970-01-01T00:00:00Z", `"1970-01-01T00:00:00Z"`},
		{interval, `{"months": 1, "days": 2, "nanoseconds": 3000000000}`, "P1M2DT3S", `"P1M2DT3S"`},
		{interval, `{"nanoseconds": -90000000000000}`, "-P1DT1H", `"-P1DT1H"`},
		{interval, `{"months": 1, "nanoseconds": -500000000}`, "P1MT-0.500S", `"P1MT-0.500S"`},
		{interval, `{}`, "PT0S", `"PT0S"`},
		{arrow.Null, `null`, `""`, "null"},
		{arrow.ListOf(text), `["a", null]`, `"[""a"",null]"`, `["a",null]`},
		{arrow.StructOf(arrow.Field{Name: "re", Type: text}, arrow.Field{Name: "im", Type: text}), `{"re": "=1", "im": ""}`, `"{""re"":""=1"",""im"":""""}"`, `{"re":"=1","im":""}`},
	} {
		schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: c.typ, Nullable: true}}, nil)
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"v": `+c.value+`}]`))
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		out := NewBuffer(&got)
		csv, csvErr := NewCSV(out, schema, CSVOptions{})
		jsonl, jsonErr := NewJSONL(out, schema)
		if csvErr != nil || jsonErr != nil || csv.Write(batch) != nil || jsonl.Write(batch) != nil || out.Flush() != nil {
			t.Fatalf("%s: %v, %v", c.typ, csvErr, jsonErr)
		}
		if want := "v\n" + c.csv + "\n" + `{"v":` + c.json + "}\n"; got.String() != want {
			t.Errorf("%s gives\n%swant\n%s", c.typ, &got, want)
		}
	}
}

func TestIntervalsAreStoredAsMicroseconds(t *testing.T) {
	for intervals, want := range map[string]string{`[{"days": -1, "nanoseconds": 2000}, null]`: "[-86399999998 (null)]", `[{"months": 1}]`: "P1M is no duration"} {
		a, _, err := array.FromJSON(memory.DefaultAllocator, arrow.FixedWidthTypes.MonthDayNanoInterval, strings.NewReader(intervals))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(storedArray(a)); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", intervals, got, want)
		}
	}
}
