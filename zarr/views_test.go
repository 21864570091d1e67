package zarr_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/zarr"
)

func fieldOf(t *testing.T, a *zarr.Array, name string) *zarr.Array {
	t.Helper()
	field, err := a.Field(name)
	noError(t, err)
	return field
}

func TestRecordsReadAsInPython(t *testing.T) {
	for _, name := range fixtureNames("records/") {
		t.Run(name, func(t *testing.T) {
			f, random := fixtures()[name], rand.New(rand.NewPCG(1, 2))
			a := openArray(t, f.store())
			_, err := a.Read(t.Context(), nil, nil)
			wantError(t, err, "record", "Field")
			var names []string
			signatures := map[string]bool{a.Signature(): true}
			for _, field := range a.Fields() {
				noError(t, field.Err)
				wantRegions(t, random, field.Array, f["expected."+field.Name])
				fill, _ := field.Array.Fill()
				wantEqual(t, "fill of "+field.Name, string(fill), spell(t, readAll(t, field.Array))[0])
				names, signatures[field.Array.Signature()] = append(names, field.Name), true
			}
			wantEqual(t, "fields", strings.Join(names, " "), "id ok at.x at.z name tag size")
			wantEqual(t, "distinct signatures", len(signatures), len(names)+1)
		})
	}
}

const paddedRecord = `"dtype":[["id","|u1"],["","|V3"],["centre","<u2",[2]]]`

func structOf(name, fields string) string {
	return `"data_type":` + named(name, `"fields":[`+fields+`]`)
}

func TestFieldsThatCannotBeReadSpareTheOthers(t *testing.T) {
	for _, c := range []struct {
		meta   string
		offset int
		size   int
		faults []string
	}{
		{v2(paddedRecord), 0, 8, []string{"shape"}},
		{v2(`"dtype":[["wide","<f16"],["t","<M8"],[["Title","id"],"|u1"]]`), 24, 25, []string{"f16", "M8"}},
		{v2(`"dtype":[["in",[["a","<i2"],["","|V1"]],[2,3]],["none","|S0"],["id","|u1",[]]]`), 18, 19, []string{"shape", "0 bytes"}},
		{v2(`"dtype":[["a.b","|u1"],["a",[["b","|u1"]]],["id","|u1"]]`), 2, 3, []string{"several", "several"}},
		{v3(structOf("struct", `{"name":"f","data_type":"float8_e4m3"},{"name":"id","data_type":{"name":"uint8"}}`)), 1, 2, []string{"float8"}},
	} {
		chunk := make([]byte, 2*c.size)
		chunk[c.offset], chunk[c.size+c.offset] = 7, 9
		name := ".zarray"
		if strings.Contains(c.meta, "node_type") {
			name = "zarr.json"
		}
		a := openArray(t, files{name: c.meta, "0": string(chunk), "c/0": string(chunk)}.store())
		wantEqual(t, c.meta, readAll(t, fieldOf(t, a, "id")), []uint8{7, 9})
		wantEqual(t, c.meta, len(a.Fields()), 1+len(c.faults))
		for _, field := range a.Fields() {
			if field.Name != "id" {
				wantError(t, field.Err, field.Name, c.faults[0])
				c.faults = c.faults[1:]
			}
		}
		if _, err := a.Field("nosuch"); !errors.Is(err, zarr.ErrNotFound) {
			t.Errorf("a missing field gives %v", err)
		}
	}
}

func TestFillValuesOfRecords(t *testing.T) {
	legacy := structOf("structured", `["a","int16"],["b","bfloat16"]`)
	for changes, want := range map[string]string{
		`"fill_value":"AQDAPw=="`:                             "[1 1] [1.5 1.5]",
		`"fill_value":"AAE/wA==","codecs":[` + bigBytes + `]`: "[1 1] [1.5 1.5]",
		`"fill_value":{"b":"-Infinity","a":-3}`:               "[-3 -3] [-Inf -Inf]",
		`"fill_value":null`:                                   "[0 0] [0 0]",
	} {
		a := openArray(t, files{"zarr.json": v3(legacy + "," + changes)}.store())
		wantEqual(t, changes, fmt.Sprint(readAll(t, fieldOf(t, a, "a")), readAll(t, fieldOf(t, a, "b"))), want)
	}
	for _, fill := range []string{`"AQ=="`, `{"a":1}`, `5`} {
		_, err := fieldOf(t, openArray(t, files{"zarr.json": v3(legacy + `,"fill_value":` + fill)}.store()), "b").Read(t.Context(), nil, nil)
		wantError(t, err, `field "b"`, "fill value")
	}
}

func TestFieldOfALargeChunk(t *testing.T) {
	const n = 1 << 17
	values := scrambled(1, 2*n)
	for compressor, chunk := range map[string]string{`null`: encode(values), `{"id":"blosc"}`: bloscOf(values, 1<<14, false)} {
		meta := v2(fmt.Sprintf(`"shape":[%d],"chunks":[%[1]d],"dtype":[["a","<i4"],["b","<i4"]],"compressor":%s`, n, compressor))
		s, _ := files{".zarray": meta, "0": chunk}.watched(true)
		b := fieldOf(t, openArray(t, s), "b")
		for i, v := range readAll(t, b).([]int32) {
			if v != values[2*i+1] {
				t.Fatalf("%s: cell %d is %d", compressor, i, v)
			}
		}
		wantCells(t, b, []int32{values[11], values[2*n-1]}, 0, zarr.Run{Start: 5, Len: 1}, zarr.Run{Start: n - 1, Len: 1})
	}
}

func TestRecordsKeepToLimits(t *testing.T) {
	long := `[["` + strings.Repeat("n", 1<<20) + `",[` + strings.Repeat(`["a","|u1"],`, 99) + `["b","|u1"]]]]`
	for _, fields := range []string{`[["a","<i8",[2000000000]]]`, `[["a","|u1",[4294967296,4294967296]]]`, long} {
		if _, err := tryRead(t, files{".zarray": v2(`"dtype":` + fields)}.store(), ""); !errors.Is(err, zarr.ErrTooLarge) {
			t.Errorf("%.40s: error %v", fields, err)
		}
	}
}

func TestEncodings(t *testing.T) {
	open := func(cell string) *zarr.Array {
		return openArray(t, files{".zarray": v2(`"dtype":"|S4","chunks":[1],"fill_value":null`), "0": (cell + "\x00\x00\x00")[:4]}.store())
	}
	for _, c := range []struct{ names, cell, want string }{
		{"cp1252 windows-1252 Windows_1252", "\x9c\x80", "œ€"},
		{"latin-1 latin_1 latin1 ISO-8859-1 iso8859_1 L1", "\x80\xc3\xa9", "\u0080Ã©"},
		{"iso8859_15 latin9", "\xa4", "€"},
		{"shift_jis sjis cp932", "\x93\x8c", "東"},
		{"gbk gb2312 cp936", "\xb6\xab", "东"},
		{"mac_roman", "\x8e", "é"},
		{"mac_cyrillic", "\x80", "А"},
		{"cp437", "\x82", "é"},
		{"utf-16-le UTF-16LE utf_16", "a", "a"},
		{"utf-8 UTF8 ascii", "é", "é"},
		{"utf-8", "\xe9", "é"},
	} {
		signatures := map[string]bool{}
		for name := range strings.FieldsSeq(c.names) {
			a, err := open(c.cell).WithEncoding(name)
			noError(t, err)
			wantEqual(t, name, readAll(t, a), []string{c.want, ""})
			signatures[a.Signature()] = true
		}
		wantEqual(t, c.names+" keep the signature", signatures[open("x").Signature()], strings.HasPrefix(c.names, "utf-8"))
	}
	for _, name := range []string{"klingon", "iso-2022-kr", "utf-7"} {
		if _, err := open("x").WithEncoding(name); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

func TestCharCodes(t *testing.T) {
	a := openArray(t, files{".zarray": v2(`"dtype":"|S1","shape":[3],"fill_value":"eg=="`), "0": "é"}.store())
	codes := readAll(t, a.CharCodes()).([]uint8)
	text, err := a.AppendText(nil, append(codes, 0))
	noError(t, err)
	wantEqual(t, "joined", string(text), "éz")
	if openArray(t, files{".zarray": v2(`"dtype":"|S2"`)}.store()).CharCodes() != nil {
		t.Error("S2 passes for characters")
	}
}

func TestNumberAsTheFillOfText(t *testing.T) {
	for _, changes := range []string{`"dtype":"|S4"`, `"dtype":">U4"`, `"dtype":"|O","filters":[{"id":"vlen-utf8"}]`, jsonText} {
		wantEqual(t, changes, readAll(t, openArray(t, files{".zarray": v2(changes + `,"fill_value":-99`)}.store())), []string{"-99", "-99"})
	}
}
