package placefile

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zarrq/zarrq/places"
	"github.com/zarrq/zarrq/places/geojson"
)

// Points reads a CSV, Parquet, Arrow or GeoJSON file. Its first bytes tell which, and so do
// the extensions .geojson and .json. An error names the file.
func Points(ctx context.Context, name string) (places.Points, error) {
	return readFile(name, func(f *os.File) (places.Points, error) {
		r := bufio.NewReader(f)
		head, _ := r.Peek(8) // a failure comes again
		switch ext := strings.ToLower(filepath.Ext(name)); {
		case isColumnar(head):
			batches, err := readColumnar(ctx, f, r, places.MaxRows)
			if err != nil {
				return places.Points{}, err
			}
			return places.PointsFromArrow(batches...)
		case ext == ".geojson" || ext == ".json" || bytes.HasPrefix(head, []byte("{")):
			return readGeoJSON(r, geojson.Points)
		}
		return places.ReadCSV(r)
	})
}

// Regions reads a GeoJSON file. An error names the file.
func Regions(name string) (places.Regions, error) {
	return readFile(name, func(f *os.File) (places.Regions, error) { return readGeoJSON(f, geojson.Regions) })
}

func readFile[T any](name string, read func(*os.File) (T, error)) (found T, err error) {
	f, err := os.Open(name)
	if err != nil {
		return found, err
	}
	defer func() { _ = f.Close() }() // it was only read
	if found, err = read(f); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return found, err
}

func readGeoJSON[T any](r io.Reader, parse func([]byte) (T, error)) (found T, err error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return found, err
	}
	return parse(data)
}
