package parquetrefs

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"runtime/metrics"
	"slices"
	"testing"
)

// files returns the Parquet files of a set that fsspec wrote.
func files(t testing.TB, set string) (contents [][]byte) {
	names, _ := filepath.Glob("../../../testdata/references/" + set + "/*/*.parq")
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		contents = append(contents, data)
	}
	if len(contents) != 4 {
		t.Fatalf("%s has %d files", set, len(contents))
	}
	return contents
}

func TestBothEnginesGiveTheSameRows(t *testing.T) {
	other, paths, raws := files(t, "rain-pyarrow.parquet"), 0, 0
	for i, data := range files(t, "rain.parquet") {
		rows, err := Decode(data, 5)
		want, otherErr := Decode(other[i], 5)
		if err != nil || otherErr != nil || len(rows) != 5 || !reflect.DeepEqual(rows, want) {
			t.Fatalf("file %d has %v and %v: %v, %v", i, rows, want, err, otherErr)
		}
		for _, row := range rows {
			if row.Path == "rain.nc" && row.Offset > 0 && row.Size > 0 {
				paths++
			} else if string(row.Raw) == "e\x00f\x00g\x00h\x00" {
				raws++
			}
		}
		if _, err := Decode(data, 4); err == nil {
			t.Error("too many rows were accepted")
		}
		if _, err := Decode(data[:len(data)-9], 5); err == nil {
			t.Error("a cut file was accepted")
		}
	}
	if paths != 12 || raws != 1 {
		t.Errorf("%d paths and %d raw values", paths, raws)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// A count or a size that is damaged must not be believed.
func TestHugeNumbersAnywhereInAFile(t *testing.T) {
	for _, data := range [][]byte{files(t, "rain.parquet")[1], files(t, "rain-pyarrow.parquet")[1]} {
		footer := len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:]))
		for at := range min(len(data)-8, footer+500) { // what follows is pandas' own text
			damaged := slices.Clone(data)
			copy(damaged[at:], "\xfe\xff\xff\xff\x07")
			grown := slices.Concat(data[:at], damaged[at:at+5], data[at+1:])
			if at >= footer {
				binary.LittleEndian.PutUint32(grown[len(grown)-8:], uint32(len(grown)-8-footer))
			}
			before := allocated()
			_, _ = Decode(damaged, 5)
			_, _ = Decode(grown, 5)
			if n := allocated() - before; n > 64<<20 {
				t.Fatalf("damage at %d takes %d bytes", at, n)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range append(files(f, "rain.parquet"), files(f, "rain-pyarrow.parquet")...) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if rows, err := Decode(data, 100); len(rows) > 100 || err != nil && rows != nil {
			t.Errorf("%d rows, and %v", len(rows), err)
		}
	})
}
