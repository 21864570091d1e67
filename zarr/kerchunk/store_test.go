package kerchunk

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const array = `{"zarr_format":2,"shape":[5,6],"chunks":[2,2],"dtype":"|u1","fill_value":0,"order":"C","compressor":null,"filters":null}`

// openText writes a set beside the files d0 and d1, and opens it.
func openText(t *testing.T, name, text string) (*Store, error) {
	dir := t.TempDir()
	for name, data := range map[string]string{name: text, "d0": "0123456789", "d1": "abcdefghij"} {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600))
	}
	return OpenFile(t.Context(), filepath.Join(dir, name), Options{})
}

// wantValues checks what keys hold. A value that starts with "!" is part of an error, and "!" alone is absence.
func wantValues(t *testing.T, s *Store, values map[string]string) {
	t.Helper()
	for key, want := range values {
		obj, err := s.Get(t.Context(), key, zarr.Request{})
		word, fails := strings.CutPrefix(want, "!")
		if fails != (err != nil) || errors.Is(err, zarr.ErrNotFound) != (want == "!") || fails && !strings.Contains(err.Error(), word) || !fails && string(obj.Data) != want {
			t.Errorf("%s is %q, %v; want %q", key, obj.Data, err, want)
		}
	}
}

const everyKind = `"g/a/.zarray": ` + array + `, "g/a/.zattrs": {"x": NaN, "y": "}\""}, ".zmetadata": "{}",
	"text": "é\u0000", "b64": "base64:\/wA=", "whole": ["d0"], "g\/a\/0.0": [ ".\/d1" , 2 , 3 ], "float": ["d\u0030", 1.0, 2e0], "empty": ["d0", 0, 0],
	"twice": ["d0", 0, 1], "twice": ["d0", 1, 1], "missing": ["d2", 0, 1], "short": ["d0", 8, 3], "outside": ["../d0", 0, 1],
	"negative": ["d0", -1, 1], "two": ["d0", 0], "none": [], "number": 7, "null": null, "bad64": "base64:!", "chain": ["zip://a::file://b"]`

func TestEveryKindOfValue(t *testing.T) {
	for _, text := range []string{"{" + everyKind + "}", `{"refs": {` + everyKind + `}, "version": 1}` + "\r\n"} {
		s := must(openText(t, "refs.json", text))
		wantValues(t, s, map[string]string{
			"text": "é\x00", "b64": "\xff\x00", "whole": "0123456789", "g/a/0.0": "cde", "float": "12", "empty": "", "twice": "1", "g/a/0.1": "!", ".zmetadata": "!",
			"missing": "!d2", "short": "!too short", "outside": "!not allowed", "negative": "!not valid", "two": "!malformed", "none": "!malformed",
			"number": "!malformed", "null": "!malformed", "bad64": "!malformed", "chain": "!chain",
		})
		// Neither the root nor g has metadata of its own.
		g := must(must(zarr.Open(t.Context(), s, "")).Group.Members(t.Context()))
		if a := must(g[0].Group.Members(t.Context())); len(g) != 1 || len(a) != 1 || a[0].Array.Attrs()["y"] != `}"` {
			t.Errorf("the members are %v and %v", g, a)
		}
	}
}

const generated = `{"version": 1, "refs": {".zgroup": "{}", "a": ["{{u}}0", 0, 2], "b": ["{{f(n=1)}}"], "c": ["{{nope}}", 0, 1]},
	"gen": [{"key": "k{{p}}.{{i}}", "url": "{{u}}{{p}}", "offset": "{{(i + 1) * 2}}", "length": 2, "dimensions": {"p": [0, "1"], "i": {"start": 3, "stop": -1, "step": -2}}},
		{"key": "w{{p}}", "url": "d{{p}}", "dimensions": {"p": {"stop": 2}}}],
	"templates": {"u": "d", "f": "d{{n}}"}}`

func TestTemplatesAndGen(t *testing.T) {
	wantValues(t, must(openText(t, "refs.json", generated)), map[string]string{
		"a": "01", "b": "abcdefghij", "c": "!nope", "k0.3": "89", "k1.1": "ef", "k0.2": "!", "k0.-1": "!", "w1": "abcdefghij", "w2": "!",
	})
}

func TestSetsThatAreRefused(t *testing.T) {
	gen := func(fields string) string {
		return `{"refs": {".zgroup": "{}"}, "gen": [{"key": "k", "url": "u", ` + fields + `}]}`
	}
	for text, word := range map[string]string{
		``: "not a set", `[]`: "not a set", `{"type": "Feature"}`: "not a set", `{"version": 2, "refs": {}}`: "version 2", `{"/.zgroup": "{}"}`: "plain path",
		`{"../a/.zarray": "{}"}`: "plain path", "{\n\".zgroup\": \"{}\"\n\"a\": 1}": "line 3", `{".zgroup": "{}", "a": ["d0", 0`: "ends", `{".zgroup": "{}"} {}`: "end of the document",
		gen(`"dimensions": {"i": {"stop": 100000}, "j": {"start": -9e18, "stop": 9e18}}`): "10000000 references",
		gen(`"dimensions": {"i": {"stop": 1, "step": 0}}`):                                "step",
		gen(`"dimensions": {}, "offset": "0"`):                                            "both or neither",
	} {
		if _, err := openText(t, "refs.json", text); err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestImpliedGroupsCountTowardsTheLimit(t *testing.T) {
	key := "{{i}}/" + strings.Repeat(strings.Repeat("a", 19)+"/", 198) + ".zattrs"
	_, err := openText(t, "refs.json", `{"refs": {".zgroup": "{}"}, "gen": [{"key": "`+key+`", "url": "u", "dimensions": {"i": {"stop": 1000}}}]}`)
	if !errors.Is(err, zarr.ErrTooLarge) {
		t.Error(err)
	}
}

func TestCompressionAndEncodings(t *testing.T) {
	// The padding makes it several pieces long.
	text := `{".zgroup": "{}",` + strings.Repeat(" ", 2*localPiece) + `"é": ["d1", 1, 2]}`
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(io.WriteString(w, text))
	must(0, w.Close())
	for name, data := range map[string]string{
		"a.json.gz": zipped.String(), "a.json.zst": string(must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil)), "undone.json.gz": text,
		"bom.json": "\ufeff" + text, "wide.json": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
	} {
		wantValues(t, must(openText(t, name, data)), map[string]string{"é": "bc"})
	}
	if _, err := openText(t, "cut.json.gz", zipped.String()[:zipped.Len()-4]); err == nil {
		t.Error("a cut file was accepted")
	}
}

func TestAFileThatChangesWhileItIsRead(t *testing.T) {
	files := memstore.New()
	files.Local = true
	files.Set("a.json", make([]byte, localPiece+1))
	err := withText(t.Context(), files, "a.json", func(r io.Reader) error {
		must(r.Read(make([]byte, 8)))
		files.Set("a.json", make([]byte, localPiece+1))
		_, err := io.Copy(io.Discard, r)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "changed") {
		t.Errorf("got %v", err)
	}
}

func TestOutdatedConsolidatedMetadataIsHidden(t *testing.T) {
	s := must(openText(t, "a.json", `{"zarr.json": {"zarr_format": 3, "node_type": "group", "attributes": {"n": 1},
		"consolidated_metadata": {"kind": "inline", "metadata": {"old": {"zarr_format": 3, "node_type": "group"}}}},
		"new/zarr.json": {"zarr_format": 3, "node_type": "group"}}`))
	root := must(zarr.Open(t.Context(), s, "")).Group
	if members := must(root.Members(t.Context())); len(members) != 1 || members[0].Name != "new" || len(root.Attrs()) != 1 {
		t.Errorf("the members are %v", members)
	}
}

func TestAFolderNumbersChunksInCOrder(t *testing.T) {
	files := memstore.New()
	files.Set(".zmetadata", []byte(`{"record_size": 2, "metadata": {"a/.zarray": `+array+`, "s/.zarray": "{\"shape\": [], \"chunks\": []}"}}`))
	for name, rows := range map[string][]Row{
		"a/refs.0.parq": {{Raw: []byte("first"), Path: "loses"}, {}}, "a/refs.2.parq": {{}, {Raw: []byte("base64:/wA=")}},
		"a/refs.3.parq": {{Path: "/nowhere"}}, "s/refs.0.parq": {{Raw: []byte("scalar")}},
	} {
		files.Set(name, must(json.Marshal(rows)))
	}
	files.Set("a/refs.4.parq", []byte("damaged"))
	spy := faultstore.New(files)
	opts := Options{Store: spy}
	if _, err := OpenFolder(t.Context(), "", opts); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("with no decoder: %v", err)
	}
	opts.Parquet = func(file []byte, _ int) (rows []Row, err error) { return rows, json.Unmarshal(file, &rows) }
	wantValues(t, must(OpenFolder(t.Context(), "", opts)), map[string]string{
		"a/0.0": "first", "a/0.1": "!", "a/0.2": "!", "a/1.0": "!", "a/1.2": "\xff\x00", "a/2.0": "!not allowed", "a/2.1": "!1 rows", "a/2.2": "!refs.4.parq", "a/0.3": "!", "s/0": "scalar",
	})
	if n := spy.Count(faultstore.Prefix("a/")); n != 5 {
		t.Errorf("%d requests for 5 files", n)
	}
}

func TestATableHoldsManyKeys(t *testing.T) {
	const n = 3 * recentTargets
	table := newTable()
	for i := range int64(n) {
		must(0, table.add(fmt.Append(nil, "a/", i), entry{kindRange, fmt.Append(nil, "file", i/2), i << 30, i}))
	}
	table.finish()
	for i := range int64(n + 1) {
		if e, ok := table.get(fmt.Sprint("a/", i)); ok != (i < n) || ok && (string(e.text) != fmt.Sprint("file", i/2) || e.offset != i<<30 || e.length != i) {
			t.Fatalf("key %d has %v", i, e)
		}
	}
}

// FuzzFile holds the scanner to encoding/json on what that accepts.
func FuzzFile(f *testing.F) {
	f.Add([]byte("{" + everyKind + "}"))
	f.Add([]byte(strings.Replace("{"+everyKind+"}", "NaN", "1", 1)))
	f.Add([]byte(generated))
	targets := must(refs.NewTargets(refs.Config{})) // which allows nothing
	f.Fuzz(func(t *testing.T, text []byte) {
		set := &fileSet{table: newTable(), targets: targets}
		if bytes.Count(text, []byte("stop")) > 0 && slices.ContainsFunc(bytes.FieldsFunc(text, func(c rune) bool { return !strings.ContainsRune("0123456789eE+", c) }),
			func(number []byte) bool { return len(number) > 2 && number[0] <= '9' }) {
			return // a long range is only slow
		}
		err := set.parse(t.Context(), iotest.HalfReader(bytes.NewReader(text)))
		var want map[string]any
		isPlain := json.Unmarshal(text, &want) == nil && want != nil && isASCII(text) && !slices.ContainsFunc([]string{"version", "refs", "gen", "templates"}, func(k string) bool { _, ok := want[k]; return ok })
		if err != nil {
			if isPlain {
				t.Fatal(err)
			}
			return
		}
		_ = set.finish(t.Context(), new(refs.Tree))
		for key, value := range want {
			_, _, _ = set.find(t.Context(), key)
			e, ok := set.table.get(key)
			if isPlain && (!ok || e.kind == kindRange && fmt.Sprint(value) != fmt.Sprint([]any{string(e.text), float64(e.offset), float64(e.length)})) {
				t.Errorf("%q is %v, and not %v", key, e, value)
			}
		}
	})
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= 0x80 }) && !bytes.Contains(bytes.ToLower(text), []byte(`\ud`))
}

// FuzzFolder gives any metadata to a folder whose every Parquet file has one row.
func FuzzFolder(f *testing.F) {
	f.Add([]byte(`{"record_size": 1, "metadata": {"a/.zarray": `+array+`, "s/.zarray": "{\"shape\": [], \"chunks\": []}"}}`), "a/2.1")
	f.Add([]byte(`{"record_size": 3, "metadata": {".zarray": {"shape": [9223372036854775807, 2], "chunks": [2, 1]}}}`), "4611686018427387903.1")
	f.Fuzz(func(t *testing.T, metadata []byte, key string) {
		files := memstore.New()
		files.Set(folderMetadata, metadata)
		for i := range 9 {
			files.Set(fmt.Sprintf("a/refs.%d.parq", i), nil)
		}
		s, err := OpenFolder(t.Context(), "", Options{Store: files, Parquet: func([]byte, int) ([]Row, error) { return []Row{{Path: "/a", Size: 1}}, nil }})
		if err != nil {
			return
		}
		if ref, err := s.Resolve(t.Context(), key); err == nil && ref.Store != nil {
			t.Errorf("%q leads to %q, which is not allowed", key, ref.Key)
		}
	})
}

func TestOpeningStopsWithinACompressedPiece(t *testing.T) {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	must(w.Write(make([]byte, 1<<20)))
	must(0, w.Close())
	files := memstore.New()
	files.Set("a.json.gz", file.Bytes())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := withText(ctx, files, "a.json.gz", func(text io.Reader) error {
		cancel()
		_, err := io.Copy(io.Discard, text)
		return err
	}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
