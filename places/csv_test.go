package places_test

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/zarrq/zarrq/places"
)

var saved = map[string]string{
	"clean":        "id,lat,lon\n007,48.85,2.35\n010,50.1,-1.25\n",
	"excel":        "\ufeffid;lat;lon;\r\n007;48,85;2,35;\r\n010;50,1;-1,250;\r\n;;;\r\n",
	"old Mac":      "id,lat,lon\r007,48.85,2.35\r010,50.1,-1.25\r",
	"tabs":         "id\tlat\tlon\n007\t48,85\t2,35\n010\t50,1\t−1,25\n",
	"title":        "Stations, spring, survey\n\nid, lat , lon\n007, 48.85,\u00a02.35\n\n010, \"50.1\", -1.25",
	"padded title": "sep=;\nThe \"best\" stations;;\nid;lat;lon\n007;48.85;2.35\n010;50.1;-1.25\n",
	"compass":      "id,lat,lon\n\"007\",\"48,85 N\",2.35°E\n010,n50.1,\"1°15'00\"\"W\"\n",
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved["tabs"])
	check := func(name, text string) {
		t.Run(name, func(t *testing.T) {
			p, err := places.ReadCSV(strings.NewReader(text))
			checkRows(t, p, err, row{"id": "007", "lat": 48.85, "lon": 2.35}, row{"id": "010", "lat": 50.1, "lon": -1.25})
		})
	}
	check("UTF-16", wide)
	for name, text := range saved {
		check(name, text)
	}
}

func TestCSVHeaderWithoutDegrees(t *testing.T) {
	for text, want := range map[string]string{
		"id\n1\n2\n":                          "[id] 2",
		"station\nabc\ndef\n":                 "[station] 2",
		"station\nabc\n\ndef\nghi\n":          "[station] 3",
		"station\n\nabc\n\ndef\n\nghi\n":      "[station] 3",
		"Gauges\n\nid\n1\n2\n":                "[id] 2",
		"Gauges, spring\n\nid\n1\n2\n":        "[id] 2",
		"Gauges, spring\n\nx,y\n1,2\n":        "[x y] 1",
		"Gauges\nMade in;2020\nx;y;z\n1;2;3":  "[x y z] 1",
		"x;y\n1,5;2,5\n3,5;4,5\n":             "[x y] 2",
		"x\ty\n1,5\t2\n3,5\t4\n":              "[x y] 2",
		"Title;;\n;;\nx;y;z\n1,5;2;3\n":       "[x y z] 1",
		"name,note,x\na,,\nb,c;d,1\ne,f,2\n":  "[name note x] 3",
		",x\n0,5\n":                           "[column0 x] 1",
		"x,y\n":                               "[x y] 0",
		"station,2020,2021\na,1,2\nb,3,4\n":   "[station 2020 2021] 2",
		"station,note\na,\"two\nlines\"\nb,c": "[station note] 2",
	} {
		p, err := places.ReadCSV(strings.NewReader(text))
		if got := fmt.Sprint(p.Names(), p.Len()); got != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestCSVTypes(t *testing.T) {
	for cells, want := range map[string]any{
		"7|NA":                   int64(7),
		"7|1.5":                  7.0,
		"1e3":                    1000.0,
		"1.234":                  1.234,
		"1,234":                  "1,234",
		"1,234|2,5":              1.234,
		"1.234|2,5":              "1.234",
		"1.234,5":                1234.5,
		"1,234,567":              int64(1234567),
		"7|007":                  "7",
		"NA|FR":                  "NA",
		"|1":                     nil,
		"inf":                    "inf",
		"0x10":                   "0x10",
		"9007199254740993":       int64(9007199254740993),
		"99999999999999999999":   "99999999999999999999",
		"2020-01-31 12:00":       noon,
		"2020-01-31T13:00:00+01": noon,
		"2020-01-31T12:00:00Z":   noon,
		"2020-02-30":             "2020-02-30",
		"01/02/2020":             "01/02/2020",
	} {
		p, err := places.ReadCSV(strings.NewReader("lat;lon;v\n0;0;" + strings.ReplaceAll(cells, "|", "\n0;0;")))
		if got := p.Row(0)["v"]; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, %v; want %#v", cells, got, err, want)
		}
	}
}

// endless is a line with no end.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("a", len(p))), nil }

func TestCSVErrors(t *testing.T) {
	for text, naming := range map[string]string{
		" \n":                               "empty",
		"T\n\nlat,lon\n1,2\n48,85,2,35\n":   "line 5 has 4 fields",
		"lat,lon,n\n1,2,\"a\n3,4,b\n":       "line 2 has a stray or unclosed quote",
		"lat,lon,n\n1,2,a\n3,4,Z\xfcrich\n": "line 3 is not UTF-8",
		"lat,lon,lat\n":                     "two columns",
		"lat,lon\n1,2\n1," + strings.Repeat("2", 1<<20+9) + "\n3,4\n": "line 3 is longer",
	} {
		_, err := places.ReadCSV(strings.NewReader(text))
		checkError(t, err, naming)
	}
	_, err := places.ReadCSV(io.MultiReader(strings.NewReader("lat,lon\n1,2\n3,"), endless{}))
	checkError(t, err, "line 3 is longer")
	_, err = places.ReadCSV(endless{})
	checkError(t, err, "longer")

	var wide strings.Builder
	for i := range 5000 {
		fmt.Fprint(&wide, ",c", i)
	}
	_, err = places.ReadCSV(strings.NewReader("lat,lon" + wide.String() + strings.Repeat("\n1,2", 5000)))
	checkError(t, err, "too many columns")
}

func FuzzCSV(f *testing.F) {
	for _, text := range saved {
		f.Add(text)
	}
	f.Add("t,x\n2020-01-31 12:00:00.5,\"1,234.5\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := places.ReadCSV(strings.NewReader(text)); err == nil {
			checkRows(t, p, nil, rowsOf(p)...)
		}
	})
}

func BenchmarkReadCSV(b *testing.B) {
	var text strings.Builder
	text.WriteString("name,lat,lon,time\n")
	for i := range 100_000 {
		fmt.Fprintf(&text, "s%d,%.5f,%.5f,2020-01-31T12:00:%02d\n", i, float64(i)/2e3, float64(i)/1e3, i%60)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := places.ReadCSV(strings.NewReader(text.String())); err != nil {
			b.Fatal(err)
		}
	}
}
