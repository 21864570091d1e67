package pageindex

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"
)

var errInjected = errors.New("injected fault")

// faultyDisk logs each step, and fails step number failAt. If fatal, it also fails all later ones, as death would.
type faultyDisk struct {
	quickDisk
	failAt int
	fatal  bool
	mu     sync.Mutex
	log    []string
}

func (d *faultyDisk) step(op, path string, do func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.log = append(d.log, op+" "+path)
	if n := len(d.log); d.failAt > 0 && (n == d.failAt || d.fatal && n > d.failAt) {
		return errInjected
	}
	return do()
}

func (d *faultyDisk) Mkdir(path string) error {
	return d.step("mkdir", path, func() error { return d.quickDisk.Mkdir(path) })
}

func (d *faultyDisk) Remove(path string) error {
	return d.step("remove", path, func() error { return d.quickDisk.Remove(path) })
}

func (d *faultyDisk) Rename(from, to string) error {
	return d.step("rename", from, func() error { return d.quickDisk.Rename(from, to) })
}

func (d *faultyDisk) SyncDir(path string) error {
	return d.step("sync", path, func() error { return nil })
}

func (d *faultyDisk) Create(path string) (file, error) {
	f := &faultyFile{disk: d, path: path}
	return f, d.step("create", path, func() (err error) { f.file, err = d.quickDisk.Create(path); return err })
}

type faultyFile struct {
	file
	disk *faultyDisk
	path string
}

// Write leaves half of the bytes when it fails.
func (f *faultyFile) Write(p []byte) (int, error) {
	n := must(f.file.Write(p[:len(p)/2]))
	return len(p), f.disk.step("write", f.path, func() error { _, err := f.file.Write(p[n:]); return err })
}

func (f *faultyFile) Sync() error { return f.disk.step("sync", f.path, f.file.Sync) }

func (f *faultyFile) Close() error {
	err := f.file.Close()
	return f.disk.step("close", f.path, func() error { return err })
}

// rewrite updates the part p1 and adds p2, in so little memory that kind Values spills.
func rewrite(ctx context.Context, dir string, kind Kind, d disk) error {
	w, err := NewWriter(ctx, dir, withDisk(d), WithMemory(64))
	if err != nil {
		return err
	}
	b, err := fill(ctx, w, Spec{Kind: kind}, 1, int64s(9, 8, 7), int64s(5, 5))
	if err == nil {
		err = w.Update(ctx, "a", b, nil, MergeAll())
	}
	if err == nil {
		err = w.Commit(ctx)
	}
	return errors.Join(err, w.Close())
}

func TestAFaultAtAnyStepLeavesTheOldIndexOrTheNew(t *testing.T) {
	for _, kind := range []Kind{Chunks, Values} {
		start := func() string { return build(t, Spec{Kind: kind, PageSize: 2}, int64s(1, 5), int64s(5, 6)) }
		dir, clean := start(), &faultyDisk{}
		before := must(ask(t.Context(), Dir(dir), Equal(5)))
		check(t, rewrite(t.Context(), dir, kind, clean))
		after, files := must(ask(t.Context(), Dir(dir), Equal(5))), len(snapshot(t, dir))
		renamed := slices.IndexFunc(clean.log, func(s string) bool { return strings.HasPrefix(s, "rename") }) + 1
		if before == after || renamed == 0 {
			t.Fatalf("the update did nothing: %v", clean.log)
		}
		for n := 1; n <= len(clean.log); n++ {
			for _, fatal := range []bool{false, true} {
				dir, d := start(), &faultyDisk{failAt: n, fatal: fatal}
				err := rewrite(t.Context(), dir, kind, d)
				step := fmt.Sprintf("%s, %s (fatal %v)", kind, d.log[n-1], fatal)
				cleaning := n > renamed+1 || strings.HasPrefix(d.log[n-1], "remove") && !fatal
				if cleaning != (err == nil) || err != nil && !errors.Is(err, errInjected) {
					t.Fatalf("%s: error %v", step, err)
				}
				want := before
				if n > renamed || err == nil {
					want = after
				}
				if got, err := ask(t.Context(), Dir(dir), Equal(5)); got != want {
					t.Fatalf("%s: answer %q, %v; want %q", step, got, err, want)
				}
				check(t, testWriter(t, dir).Close())
				if left := snapshot(t, dir); len(left) != files || len(must(os.ReadDir(dir))) != 3 {
					t.Fatalf("%s: the next writer leaves %v", step, slices.Sorted(maps.Keys(left)))
				}
			}
		}
	}
}

// A machine that dies loses what was not synced, which no failed call shows.
func TestAllIsSyncedBeforeTheRenameAndThatBeforeAnyRemoval(t *testing.T) {
	dir, d := build(t, Spec{Kind: Values}, int64s(1, 5), int64s(5, 6)), &faultyDisk{}
	check(t, rewrite(t.Context(), dir, Values, d))
	dirty, removals := map[string]bool{}, 0
	for _, line := range d.log {
		switch op, path, _ := strings.Cut(line, " "); op {
		case "mkdir", "create":
			dirty[path], dirty[filepath.Dir(path)] = true, true
		case "write":
			dirty[path] = true
		case "sync":
			delete(dirty, path)
		case "rename":
			if len(dirty) > 0 {
				t.Fatalf("not synced before the rename: %v", dirty)
			}
			dirty[dir] = true
		case "remove":
			if delete(dirty, path); !isOurs(filepath.Base(path), tempPrefix) {
				if removals++; dirty[dir] {
					t.Fatalf("%s goes before the manifest is durable", path)
				}
			}
		}
	}
	if removals == 0 {
		t.Fatal("the old segment was not removed")
	}
}

const holdLockEnv = "PAGEINDEX_TEST_HOLD_LOCK"

// holdLock is the child process of TestTheLockDiesWithItsProcess.
func holdLock(dir string) {
	w := must(NewWriter(context.Background(), dir, WithMemory(64)))
	must(fill(context.Background(), w, Spec{Kind: Values}, 0, int64s(count[int64](0, 10)...)))
	fmt.Println("locked")
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = w.Close()
	os.Exit(0)
}

func TestTheLockDiesWithItsProcess(t *testing.T) {
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), must(os.Executable()))
	child.Env = append(os.Environ(), holdLockEnv+"="+dir)
	must(child.StdinPipe())
	out := bufio.NewReader(must(child.StdoutPipe()))
	check(t, child.Start())
	must(out.ReadString('\n'))
	_, err := NewWriter(t.Context(), dir)
	spilled := len(snapshot(t, dir))
	check(t, child.Process.Kill())
	_ = child.Wait()
	if !errors.Is(err, ErrLocked) || spilled == 0 {
		t.Fatalf("a second writer: %v, with %d files of the first", err, spilled)
	}
	w := testWriter(t, dir)
	if left := snapshot(t, dir); len(left) > 0 || must(os.Stat(w.path(lockFile))).Size() != 0 {
		t.Errorf("%d files are left, or the lock is not empty", len(left))
	}
	if _, err := NewWriter(t.Context(), dir); !errors.Is(err, ErrLocked) {
		t.Errorf("a second writer in one process: %v", err)
	}
}

func TestAWriterRemovesOnlyItsOwnFiles(t *testing.T) {
	dir := build(t, Spec{}, int64s(1))
	foreign := []string{"notes.txt", "tmp-notes", "seg-mine/lookup.arrow", "seg-0123456789abcdef/notes.txt"}
	for _, name := range append(foreign, "tmp-0123456789abcdef", "seg-0123456789abcdef/pages.bin") {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("x"), 0o666))
	}
	w := testWriter(t, dir)
	check(t, w.Replace(t.Context(), "b", must(fill(t.Context(), w, Spec{}, 0, int64s(2)))))
	check(t, w.Close())
	left := snapshot(t, dir)
	for _, name := range foreign {
		if left[name] == nil {
			t.Errorf("%s is gone", name)
		}
	}
	if names := must(Open(t.Context(), left)).Names(); len(left) != len(foreign)+3 || !slices.Equal(names, []string{"a"}) {
		t.Errorf("indexes %v in %v", names, slices.Sorted(maps.Keys(left)))
	}
}

func TestReplaceKeepsOtherIndexes(t *testing.T) {
	w := testWriter(t, build(t, Spec{}, int64s(1)))
	for _, name := range []string{"z/é", "", "z/é"} {
		check(t, w.Replace(t.Context(), name, must(fill(t.Context(), w, Spec{Kind: Values}, 0, int64s(2)))))
	}
	staged := w.Catalog().Names()
	check(t, w.Commit(t.Context()))
	names := must(Open(t.Context(), Dir(w.dir))).Names()
	if len(staged) != 1 || !slices.Equal(names, []string{"", "a", "z/é"}) || len(snapshot(t, w.dir)) != 11 {
		t.Errorf("names %q, and before the commit %q", names, staged)
	}
}

func TestADamagedManifestCanBeBuiltOverButNotANewerOne(t *testing.T) {
	dir := build(t, Spec{}, int64s(1))
	check(t, os.WriteFile(filepath.Join(dir, manifestFile), seal([]byte("3\nwho knows")), 0o666))
	if _, err := NewWriter(t.Context(), dir); !errors.Is(err, ErrVersion) {
		t.Errorf("writing over a newer manifest: %v", err)
	}
	if _, err := Open(t.Context(), Dir(dir)); !errors.Is(err, ErrVersion) {
		t.Errorf("opening a newer manifest: %v", err)
	}
	check(t, os.WriteFile(filepath.Join(dir, manifestFile), nil, 0o666))
	w := testWriter(t, dir)
	err := w.Update(t.Context(), "a", must(fill(t.Context(), w, Spec{}, 5, int64s(2))), nil, MergeAll())
	if !errors.Is(err, ErrDamaged) || len(snapshot(t, dir)) != 3 {
		t.Errorf("updating under a damaged manifest: %v", err)
	}
	check(t, w.Replace(t.Context(), "a", must(fill(t.Context(), w, Spec{}, 5, int64s(2)))))
	check(t, w.Commit(t.Context()))
	if got := must(ask(t.Context(), Dir(dir), Equal(2))); got != "p5:all" || len(snapshot(t, dir)) != 3 {
		t.Errorf("answer %q from %d files", got, len(snapshot(t, dir)))
	}
}

func TestMisuseIsRefused(t *testing.T) {
	ctx, i64 := t.Context(), arrow.PrimitiveTypes.Int64
	w := testWriter(t, build(t, Spec{}, int64s(1)))
	start := func(spec Spec) error { _, err := w.NewSegment(spec); return err }
	update := func(spec Spec, m Merge) error { return w.Update(ctx, "a", must(w.NewSegment(spec)), nil, m) }
	add := func(ctx context.Context, stamp uint64, values arrow.Array) error {
		b := must(fill(t.Context(), w, Spec{Kind: Values}, 0, int64s(1)))
		err := b.Add(ctx, []byte("p0"), stamp, values, []uint32{1})
		if later := w.Replace(t.Context(), "a", b); !errors.Is(later, err) {
			t.Errorf("after %v, Replace gives %v", err, later)
		}
		return err
	}
	used := must(w.NewSegment(Spec{Type: i64}))
	check(t, w.Replace(ctx, "b", used))
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	for _, c := range []struct {
		err, is error
		text    string
	}{
		{start(Spec{Type: arrow.ListOf(i64)}), ErrType, "cannot index list"},
		{start(Spec{Type: arrow.StructOf(arrow.Field{Name: "re", Type: i64})}), ErrType, "cannot index struct"},
		{start(Spec{Type: &arrow.DictionaryType{IndexType: i64, ValueType: i64}}), ErrType, "cannot index dictionary"},
		{start(Spec{Type: arrow.FixedWidthTypes.DayTimeInterval}), ErrType, "have an order"},
		{start(Spec{}), ErrType, "no Arrow type"},
		{start(Spec{Kind: 9, Type: i64}), nil, "unknown index kind"},
		{start(Spec{Kind: Values, Type: i64, PageSize: -1}), nil, "page size"},
		{start(Spec{Kind: Values, Type: i64, PageSize: maxPageSize + 1}), nil, "page size"},
		{update(Spec{Kind: Values, Type: i64}, MergeAll()), ErrType, "kind values and type int64 cannot join those of kind chunks"},
		{update(Spec{Type: arrow.PrimitiveTypes.Int32}, MergeNewest(0)), ErrType, "type int32 cannot join"},
		{update(Spec{Type: i64}, MergeNewest(-1)), nil, "negative"},
		{add(ctx, 8, int64s(1)), nil, "two stamps"},
		{add(ctx, 7, int64s(1, 2)), nil, "1 ids for 2 values"},
		{add(ctx, 7, nil), nil, "no array"},
		{add(ctx, 7, arrayOf(arrow.PrimitiveTypes.Int8, []int8{1})), ErrType, "int8"},
		{add(cancelled, 7, int64s(1)), context.Canceled, ""},
		{w.Replace(ctx, "b", used), errUsed, ""},
		{used.Add(ctx, nil, 0, int64s(1), nil), errUsed, ""},
		{w.Replace(ctx, "b", nil), nil, "builder"},
		{w.Replace(ctx, "\xff", must(w.NewSegment(Spec{Type: i64}))), nil, "UTF-8"},
		{w.Commit(cancelled), context.Canceled, ""},
		{func() error { _, err := NewWriter(cancelled, t.TempDir()); return err }(), context.Canceled, ""},
		{errors.Join(w.Close(), w.Commit(ctx)), errClosed, ""},
	} {
		if c.err == nil || c.is != nil && !errors.Is(c.err, c.is) || !strings.Contains(c.err.Error(), c.text) {
			t.Errorf("got %v, want %v with %q", c.err, c.is, c.text)
		}
	}
}

func TestMergeModes(t *testing.T) {
	for _, c := range []struct {
		merge    Merge
		newParts bool
		want     string // the Meta of each segment
	}{
		{MergeAll(), true, "n"}, {MergeNewest(0), true, "012n"}, {MergeNewest(1), true, "01n"}, {MergeNewest(2), true, "0n"},
		{MergeNewest(99), true, "n"}, {MergeAll(), false, "n"}, {MergeNewest(0), false, "012"}, {MergeNewest(2), false, "0n"},
	} {
		w := testWriter(t, t.TempDir())
		for i := range 3 {
			b := must(fill(t.Context(), w, Spec{Kind: Values, PageSize: 2, Meta: fmt.Append(nil, i)}, i, int64s(1, 2, 3)))
			check(t, w.Update(t.Context(), "a", b, nil, MergeNewest(0)))
		}
		b := must(w.NewSegment(Spec{Kind: Values, Type: arrow.PrimitiveTypes.Int64, Meta: []byte("n")}))
		if c.newParts {
			check(t, b.Add(t.Context(), nil, 0, int64s(4), []uint32{0}))
		}
		check(t, w.Update(t.Context(), "a", b, nil, c.merge))
		check(t, w.Commit(t.Context()))
		x, got := load(t, Dir(w.dir)), ""
		for _, s := range x.Segments() {
			if got += string(s.Meta); int64(s.Pages) != (s.Rows+1)/2 {
				t.Errorf("%+v: %d rows in %d pages", c, s.Rows, s.Pages)
			}
		}
		if got != c.want || x.PageSize() != 2 {
			t.Errorf("%+v: segments %q with pages of %d", c, got, x.PageSize())
		}
	}
}

func TestAnUpdateWithNothingToDoWritesNoSegment(t *testing.T) {
	dir := build(t, Spec{Kind: Values}, int64s(1))
	before, w := snapshot(t, dir), testWriter(t, dir)
	check(t, w.Update(t.Context(), "a", must(w.NewSegment(Spec{Kind: Values, Type: arrow.PrimitiveTypes.Int64})), nil, MergeAll()))
	check(t, w.Commit(t.Context()))
	if !maps.EqualFunc(before, snapshot(t, dir), slices.Equal) {
		t.Error("the files have changed")
	}
}

func TestReadersKeepWorkingDuringUpdates(t *testing.T) {
	ctx := t.Context()
	dir := build(t, Spec{Kind: Values}, int64s(0), int64s(0))
	w, first := testWriter(t, dir), must(Open(ctx, Dir(dir), WithCache(0)))
	loaded, unloaded := must(first.Index(ctx, "a")), must(Open(ctx, Dir(dir)))
	var done atomic.Bool
	var g errgroup.Group
	for range 3 {
		g.Go(func() (err error) {
			for c := first; !done.Load(); {
				x, err := c.Index(ctx, "a")
				got := ""
				if err == nil {
					got, err = describe(ctx, x, Equal(0))
				}
				if errors.Is(err, ErrReplaced) {
					c, err = c.Refresh(ctx)
				} else if err == nil && got != "p0:[0] p1:[0]" && got != "p0:[1] p1:[1]" {
					err = fmt.Errorf("half an update: %q", got)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	for i := range 30 {
		values := int64s(int64(i%2), int64(1-i%2))
		check(t, w.Update(ctx, "a", must(fill(ctx, w, Spec{Kind: Values}, 0, values, values)), nil, MergeNewest(i%3)))
		check(t, w.Commit(ctx))
	}
	done.Store(true)
	check(t, g.Wait())
	check(t, w.Replace(ctx, "a", must(fill(ctx, w, Spec{}, 0, int64s(1)))))
	check(t, w.Commit(ctx))
	if _, err := loaded.Search(ctx, Equal(0), 10); !errors.Is(err, ErrReplaced) {
		t.Errorf("searching removed pages: %v", err)
	}
	if _, err := unloaded.Index(ctx, "a"); !errors.Is(err, ErrReplaced) {
		t.Errorf("loading a removed segment: %v", err)
	}
}

// forgetfulFile reports a failure to only the first Sync, as Linux does.
type forgetfulFile struct {
	file
	syncs atomic.Int32
}

func (f *forgetfulFile) Sync() error {
	if f.syncs.Add(1) == 1 {
		return errInjected
	}
	return nil
}

func TestAFailedSyncBesideTheWritingIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner := &forgetfulFile{file: must(osDisk{}.Create(filepath.Join(t.TempDir(), "f")))}
		f := newEagerFile(inner)
		for range 2 {
			must(f.Write(make([]byte, syncBytes)))
		}
		synctest.Wait()
		if early, err := inner.syncs.Load(), f.Sync(); early != 1 || !errors.Is(err, errInjected) {
			t.Errorf("%v, after %d early syncs", err, early)
		}
		_ = f.Close()
	})
}
