package beamio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

func TestRefusals(t *testing.T) {
	store, rows, count := newStore(t), []string{"v"}, []string{"count(*)"}
	for _, c := range []struct {
		build transform
		opts  Options
		q     reader.Query
		want  string
	}{
		{Read, Options{}, reader.Query{Select: rows, Limit: 3}, "Limit or OrderBy"},
		{Read, Options{}, reader.Query{Select: rows, OrderBy: "v"}, "Limit or OrderBy"},
		{Read, Options{}, reader.Query{Select: rows, Partition: reader.Partition{Count: 2}}, "Partition"},
		{Read, Options{}, reader.Query{Select: count}, "use Aggregate"},
		{Read, Options{}, reader.Query{Select: []string{"nothing"}}, "nothing"},
		{Read, Options{}, reader.Query{Select: []string{"\xff"}}, "UTF-8"},
		{Read, Options{Splits: -1}, reader.Query{}, "splits"},
		{Read, Options{Memory: -1}, reader.Query{}, "memory"},
		{Aggregate, Options{}, reader.Query{Select: rows}, "use Read"},
		{Aggregate, Options{}, reader.Query{Select: rows, OrderBy: "v", Limit: 3}, "no aggregate"},
		{Aggregate, Options{}, reader.Query{Select: count, Partition: reader.Partition{Count: 2}}, "Partition"},
	} {
		p, s := beam.NewPipelineWithRoot()
		_, err := c.build(t.Context(), s, store, c.opts, c.q)
		if !errors.Is(err, reader.ErrQuery) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want ErrQuery with %q", c.q, err, c.want)
		}
		if edges, _, _ := p.Build(); len(edges) > 0 {
			t.Errorf("%+v: steps were added: %v", c.q, edges)
		}
	}
}

func TestGrowthOfAStoreThatCannotBeListed(t *testing.T) {
	dir, q := newStore(t), query(t, "time, station, v", "n > 100")
	fn, want := newReadFn(t, submit(t, serve(t, dir, nil), Options{}, q, false)), scanLocally(t, dir, q)
	grow(t, dir)
	sameRows(t, resultOf(must(readWhole(t.Context(), fn))(t)), want)
}

func TestAWorkerRefusesAnotherPlan(t *testing.T) {
	rewrite := func(change func([]zarrtest.Array)) func(*testing.T, string) {
		return func(t *testing.T, dir string) {
			changed := arrays(days)
			change(changed)
			zarrtest.WriteMetadata(t, zarrtest.Dir(t, dir), changed...)
		}
	}
	for name, c := range map[string]struct {
		change func(*testing.T, string)
		want   string
	}{
		"more chunks":        {rewrite(func(a []zarrtest.Array) { a[2].Chunks = []int64{1, 3} }), "covers"},
		"as many, but other": {rewrite(func(a []zarrtest.Array) { a[2].Chunks = []int64{2, 4} }), "chunks of"},
		"another type":       {rewrite(func(a []zarrtest.Array) { a[2].Values = make([]int32, days*6) }), "int32"},
		"other units":        {rewrite(func(a []zarrtest.Array) { a[2].Attrs["units"] = "degC" }), "degC"},
		"other times":        {rewrite(func(a []zarrtest.Array) { a[0].Attrs["units"] = "days since 2001-02-01" }), "covers"},
		"another codec":      {rewrite(func(a []zarrtest.Array) { a[2].Codec = "gzip" }), "stored or decoded otherwise"},
		"removed":            {func(t *testing.T, dir string) { must(0, os.RemoveAll(dir+"/v"))(t) }, "v"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newStore(t)
			fn := newReadFn(t, submit(t, dir, Options{}, query(t, "v", "time > '2001-03-01'"), false))
			c.change(t, dir)
			if batches, err := readWhole(t.Context(), fn); !errors.Is(err, ErrChanged) || !strings.Contains(err.Error(), c.want) || batches != nil {
				t.Errorf("got %d batches and %v, want ErrChanged with %q", len(batches), err, c.want)
			}
		})
	}
	t.Run("shrunk", func(t *testing.T) {
		dir := newStore(t)
		fn := newReadFn(t, submit(t, dir, Options{}, query(t, "v", ""), false))
		zarrtest.Write(t, zarrtest.Dir(t, dir), arrays(days-9)...)
		if batches, err := readWhole(t.Context(), fn); err == nil || !strings.Contains(err.Error(), "shape") || batches != nil {
			t.Errorf("got %d batches and %v", len(batches), err)
		}
	})
}

func TestOptionsReachTheWorker(t *testing.T) {
	dir := t.TempDir()
	unnamed := zarrtest.Array{Name: "g/a", Shape: []int64{2, 2}, Chunks: []int64{1, 2}, Values: []int16{1, 2, 0, 0}, OmitFill: true, Attrs: map[string]any{"scale_factor": 0.5}}
	zarrtest.Write(t, zarrtest.Dir(t, dir), unnamed)
	opts := Options{Group: "g", Dims: []string{"y", "x"}, Raw: true, BatchRows: 1, Headers: map[string]string{"Authorization": "Bearer t"}, Retries: -1}
	url := serve(t, dir, func(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer t" })
	q := query(t, "y, x, a", "")

	batches := must(readWhole(t.Context(), newReadFn(t, submit(t, url, opts, q, false))))(t)
	sameRows(t, resultOf(batches), scanLocally(t, dir, q, reader.WithGroup("g"), reader.WithDims("y", "x"), reader.WithRaw()))
	if len(batches) != 4 {
		t.Errorf("got %d batches of one row", len(batches))
	}
	opts.RequireChunks = true
	if _, err := readWhole(t.Context(), newReadFn(t, submit(t, url, opts, q, false))); !errors.Is(err, zarr.ErrAbsentChunk) {
		t.Errorf("with RequireChunks: %v", err)
	}
}

func TestARelativePathHoldsInAnotherFolder(t *testing.T) {
	dir, q := newStore(t), query(t, "n", "")
	t.Chdir(filepath.Dir(dir))
	fn := newReadFn(t, submit(t, filepath.Base(dir), Options{}, q, false))
	t.Chdir(t.TempDir())
	sameRows(t, resultOf(must(readWhole(t.Context(), fn))(t)), scanLocally(t, dir, q))
}

func TestAPublicBucket(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	dir, q := newStore(t), query(t, "time, v", "month(time) = 3")
	zarrtest.Consolidate(t, zarrtest.Dir(t, dir), arrays(days)...)
	bucket := must(os.OpenRoot(dir))(t)
	defer bucket.Close()
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, err := bucket.ReadFile(strings.TrimPrefix(r.URL.Path, "/bucket/test.zarr/"))
		if err != nil || r.Header.Get("Authorization") != "" {
			http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
			return
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}))
	defer endpoint.Close()
	fn := newReadFn(t, submit(t, "s3://bucket/test.zarr?region=us-east-1&endpoint="+endpoint.URL, Options{Anonymous: true}, q, false))
	sameRows(t, resultOf(must(readWhole(t.Context(), fn))(t)), scanLocally(t, dir, q))
}

type warningLog struct {
	sync.Mutex
	text string
}

func (l *warningLog) Log(_ context.Context, severity log.Severity, _ int, message string) {
	l.Lock()
	defer l.Unlock()
	if severity == log.SevWarn {
		l.text += message + "\n"
	}
}

func captureWarnings(t *testing.T) *warningLog {
	l := &warningLog{}
	log.SetLogger(l)
	t.Cleanup(func() { log.SetLogger(&log.Structural{}) })
	return l
}

func TestWarningsReachTheLog(t *testing.T) {
	dir, logged := newStore(t), captureWarnings(t)
	buildIndex(t, dir, "v")
	grow(t, dir)
	fn := newReadFn(t, submit(t, dir, Options{}, query(t, "v", "v > 100 OR time = '2001-01-05 06:00'"), false))
	if !strings.Contains(logged.text, "2001-01-05") {
		t.Errorf("the plan's warning is not in %q", logged.text)
	}
	must(readWhole(t.Context(), fn))(t)
	must(readWhole(t.Context(), fn))(t)
	if n := strings.Count(logged.text, reader.WarnIndexStale); n != 1 {
		t.Errorf("the scan's warning is %d times in %q", n, logged.text)
	}
}

func TestSecretsStayOutOfMessagesAndSteps(t *testing.T) {
	dir, logged := newStore(t), captureWarnings(t)
	var down atomic.Bool
	url := serve(t, dir, func(r *http.Request) bool { return !down.Load() && r.URL.Query().Get("token") == "hunter2" })
	url = strings.Replace(url, "://", "://me:hunter2@", 1)
	store, opts := url+"?token=hunter2", Options{Index: url + "/none.idx?token=hunter2", Retries: -1}
	q := reader.Query{Select: []string{"v"}, Where: filter.Gt("v", 3)}

	p, s := beam.NewPipelineWithRoot()
	must(Read(t.Context(), s, store, opts, q))(t)
	shown := p.String()
	edges, _, err := p.Build()
	for _, edge := range must(edges, err)(t) {
		shown += edge.Scope().String() + edge.Name()
	}

	src := submit(t, store, opts, q, false)
	opened := newReadFn(t, src)
	must(readWhole(t.Context(), opened))(t)
	must(0, os.RemoveAll(dir+"/v"))(t)
	_, changed := readWhole(t.Context(), newReadFn(t, src))
	down.Store(true)
	_, scanning := readWhole(t.Context(), opened)
	_, opening := readWhole(t.Context(), newReadFn(t, src))
	_, building := Read(t.Context(), s, store, opts, q)
	if changed == nil || scanning == nil || opening == nil || building == nil || logged.text == "" {
		t.Fatalf("wanted four errors and a warning, got %v, %v, %v, %v and %q", changed, scanning, opening, building, logged.text)
	}
	if shown += fmt.Sprint(changed, scanning, opening, building, logged.text); strings.Contains(shown, "hunter2") {
		t.Errorf("a secret is in %s", shown)
	}
}
