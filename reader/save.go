package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/op"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/save"
	"github.com/zarrq/zarrq/zarr"
)

// SaveOptions says how to store a result.
type SaveOptions struct {
	// Chunks has the length of a chunk along some of the result's dimensions, by name. -1 is the whole length.
	// With none, rows keep the chunks of the From array. Other lengths are chosen for about a million cells in a chunk.
	Chunks map[string]int64
	// Overwrite lets the result replace a local Zarr store, but not one that the query reads.
	Overwrite bool
	// Opener opens a URL to save to. By default it is that of [WithOpener].
	Opener func(ctx context.Context, url string) (zarr.Store, error)
	// Progress, if not nil, is told now and then how many chunks have been read. It is called on the caller's goroutine.
	Progress func(done, total int64)
}

// Saved tells of a result that has been stored.
type Saved struct {
	// Stats counts the reading. Its Rows are the groups, or the rows of the largest variable.
	Stats    Stats
	Warnings []Warning
}

// Save stores the result of a query as a new Zarr v3 group, in a folder or under a prefix in a bucket, within the memory
// budget. The result appears only when it is complete, as [zarr.Create] describes.
//
// Its dimensions are the keys of the groups or, with no aggregate, those of the rows. Each holds the values that the
// filter's tests of dimensions leave. The other columns are its variables, each on the dimensions that it has. A cell with
// no row is missing, in each variable that has all the dimensions. OrderBy, Limit and Partition are refused.
//
// A location that must not be written gives an [ErrQuery] that is also the error of [zarr.Create], such as zarr.ErrExists.
func (ds *Dataset) Save(ctx context.Context, q Query, loc string, opts SaveOptions) (*Saved, error) {
	if loc == "" {
		return nil, diag.Queryf("name the folder or the URL to save to")
	}
	if opts.Opener == nil {
		opts.Opener = ds.config.opener
	}
	if folder, local := location.LocalPath(loc); local && opts.Overwrite {
		ctx = location.WithReplaced(ctx, folder)
	}
	return ds.save(ctx, q, opts, func(ctx context.Context) (*zarr.Writer, error) {
		return zarr.Create(ctx, loc, zarr.CreateOptions{Overwrite: opts.Overwrite, Protected: ds.readLocations(), Opener: opts.Opener})
	})
}

// SaveStore is [Dataset.Save] into an empty store of the caller's, as [zarr.NewWriter] takes it. It never replaces anything.
func (ds *Dataset) SaveStore(ctx context.Context, q Query, store zarr.Store, opts SaveOptions) (*Saved, error) {
	if store == nil {
		return nil, diag.Queryf("the store is nil")
	}
	return ds.save(ctx, q, opts, func(ctx context.Context) (*zarr.Writer, error) {
		if opts.Overwrite {
			return nil, zarr.ErrCannotReplace
		}
		return zarr.NewWriter(ctx, store)
	})
}

// readLocations lists all that the dataset's queries read, which a saved result must leave alone.
func (ds *Dataset) readLocations() []string {
	var all []string
	for _, o := range append([]namedDataset{{ds: ds}}, ds.others...) {
		all = append(all, o.ds.location, o.ds.folder, o.ds.indexes.Store(), o.ds.indexes.Location())
	}
	return slices.DeleteFunc(all, func(at string) bool { return at == "" })
}

func (ds *Dataset) save(ctx context.Context, q Query, opts SaveOptions, create func(context.Context) (*zarr.Writer, error)) (*Saved, error) {
	r, err := ds.planArrays(ctx, q)
	if err != nil {
		return nil, refusal(err)
	}
	defer r.end()
	// These are checked again later, but groups may take long to come.
	if _, err := save.ResolveChunks(opts.Chunks, r.arrays.Dims()); err != nil {
		return nil, err
	}
	for _, out := range r.arrays.Plan.Outputs {
		if err := save.CheckName(out.Field.Name); err != nil {
			return nil, err
		}
	}
	w, err := create(r.ctx)
	if err != nil {
		return nil, refusal(err)
	}
	defer func() { _ = w.Abort() }() // after a panic of the caller's Progress
	var rows int64
	err = r.watch(opts.Progress, func() (err error) {
		rows, err = r.write(w, opts.Chunks, q.history())
		return err
	})
	if err != nil {
		return nil, errors.Join(ds.env.ClosedOr(refusal(err)), w.Abort())
	}
	if err := w.Commit(r.ctx); err != nil {
		return nil, ds.env.ClosedOr(refusal(err))
	}
	saved := new(Saved)
	saved.Stats, saved.Warnings = r.report(rows)
	return saved, nil
}

// write runs the query, and gives w all but its commit.
func (r *arrayQuery) write(w *zarr.Writer, chunks map[string]int64, history string) (rows int64, err error) {
	var saver *save.Saver
	defer func() {
		if saver != nil {
			saver.Close()
		}
	}()
	r.arrays.Open = func(l save.Layout, _ []plan.Output) (_ op.Cells, err error) {
		if group := r.ds.catalog.Root.Group; group != nil {
			l.Attrs = r.arrays.StillTrue(group.Attrs())
		}
		l.Attrs, l.Chunks = save.WithHistory(l.Attrs, history), chunks
		options := r.ds.env.Options
		// Each scan sets the room aside in its own budget.
		saver, err = save.New(r.ctx, w, l, save.Resources{Budget: budget.New(options.Memory), Room: r.arrays.Room, TempDir: options.TempDir, Warnings: &r.warnings})
		return saver, err
	}
	if rows, err = r.arrays.Run(); err != nil {
		return 0, err
	}
	return rows, saver.Finish()
}

// watch runs work, and tells progress of it, which may be nil.
func (r *arrayQuery) watch(progress func(done, total int64), work func() error) error {
	if progress == nil {
		return guard.Do(work)
	}
	ended := make(chan error, 1)
	go func() { ended <- guard.Do(work) }()
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			progress(r.progress())
		case err := <-ended:
			if _, total := r.progress(); err == nil {
				progress(total, total)
			}
			return err
		}
	}
}

// refusal marks the errors that the choice of a location or a name causes as [ErrQuery].
func refusal(err error) error {
	for _, reason := range [...]error{
		zarr.ErrExists, zarr.ErrOtherFiles, zarr.ErrProtected, zarr.ErrCannotReplace, zarr.ErrReadOnly, zarr.ErrInvalidName, zarr.ErrScheme,
	} {
		if errors.Is(err, reason) {
			return diag.Query(saveError{err})
		}
	}
	return err
}

// A saveError speaks of this package's options and query in place of those of package zarr.
type saveError struct{ error }

func (e saveError) Error() string {
	return strings.NewReplacer("CreateOptions.", "SaveOptions.", zarr.ErrProtected.Error(), "it is, holds or lies in what the query reads").Replace(e.error.Error())
}

func (e saveError) Unwrap() error { return e.error }

// history returns the line that a saved result's history gains. It has no date, so that one query gives one result.
func (q Query) history() string {
	line := "zarrq: SELECT *"
	if len(q.Select) > 0 {
		line = "zarrq: SELECT " + strings.Join(q.Select, ", ")
	}
	if q.From != "" {
		line += " FROM " + expr.Name(q.From).String()
	}
	if !q.Points.IsZero() {
		line += fmt.Sprintf(" AT %d POINTS (%s)", q.Points.Len(), cmp.Or(q.Method, Nearest))
	} else if !q.Regions.IsZero() {
		line += fmt.Sprintf(" IN %d REGIONS%s", q.Regions.Len(), map[bool]string{true: " (cover)"}[q.Cover])
	}
	if on := expr.Tree(q.On).Root(); on != nil {
		line += " ON " + on.String()
	}
	if where := expr.Tree(q.Where).Root(); where != nil {
		line += " WHERE " + where.String()
	}
	if having := expr.Tree(q.Having).Root(); having != nil {
		line += " HAVING " + having.String()
	}
	return line
}
