package beamio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/reader"
)

// ErrChanged means that a worker cannot make the plan that was submitted,
// because the store has changed in another way than by growing.
var ErrChanged = errors.New("the store has changed since the pipeline was built")

// A job is what a worker needs to make the submitted plan again, and to tell that it has.
type job struct {
	Location string // may hold secrets, as may Options
	Options  Options
	Query    reader.Query
	Shapes   map[string]map[string][]int64 // by store and array
	Outline  outline
	// OutsideAxes counts the chunks that the axes rule out, which are in no range.
	OutsideAxes int64
}

// An outline is what all plans of one job have in common, whatever index each has found.
type outline struct {
	Chunks int64
	// GroupParts is not zero if the work is shared out by groups, and not by chunks.
	GroupParts int64
	Grid       string
	Schema     string
	// Signature settles it. The others say what has changed, where they can.
	Signature string
}

func outlineOf(plan *reader.Plan) outline {
	// The explanation starts with the array whose cells are the rows, and the shape of its chunks.
	grid, _, _ := strings.Cut(plan.String(), "\n")
	var parts int64
	if plan.NeedsAllValues() {
		parts = plan.GroupParts()
	}
	return outline{
		GroupParts: parts,
		Chunks:     plan.Chunks(),
		Grid:       strings.ToValidUTF8(strings.Join(strings.Fields(grid), " "), "?"),
		Schema:     strings.ToValidUTF8(plan.Schema().String(), "?"),
		Signature:  plan.Signature(),
	}
}

func refuse(why string) error { return fmt.Errorf("%w: %s", reader.ErrQuery, why) }

// newJob plans a query where the pipeline is built, so that a wrong one fails before any worker starts.
func newJob(ctx context.Context, loc string, opts Options, q reader.Query, aggregated bool) (*job, error) {
	texts := slices.Concat([]string{loc, opts.Index, opts.Group, q.From, q.Where.String(), q.Having.String(), q.On.String(), q.OrderBy}, opts.Dims, opts.Allow, q.Select)
	opts.With = maps.Clone(opts.With)
	for name, store := range opts.With {
		if err := errors.Join(makeAbsolute(&store.Location), store.Options.makeAbsolute()); err != nil {
			return nil, err
		}
		opts.With[name], texts = store, slices.Concat(texts, []string{name, store.Location, store.Options.Index, store.Options.Group}, store.Options.Dims, store.Options.Allow)
	}
	_, unnamed := opts.With[mainStore]
	switch {
	case unnamed:
		return nil, refuse("a store of Options.With needs a name")
	case q.Partition != reader.Partition{}:
		return nil, refuse("a Partition cannot be distributed, as the runner shares out the chunks")
	case !aggregated && (q.Limit != 0 || q.OrderBy != ""):
		return nil, refuse("Read cannot distribute a Limit or OrderBy: use Beam's top or sample transforms, or Aggregate if there are aggregates")
	case opts.Splits < 0:
		return nil, refuse("the number of splits cannot be negative")
	case !utf8.ValidString(strings.Join(texts, " ")):
		return nil, refuse("a location, name or filter that is not UTF-8 cannot be sent to the workers")
	}
	j := &job{Location: loc, Options: opts, Query: q}
	if err := errors.Join(makeAbsolute(&j.Location), j.Options.makeAbsolute()); err != nil {
		return nil, err
	}
	stores, err := j.open(ctx, false) // only the workers prune
	if err != nil {
		return nil, err
	}
	defer func() { _ = stores.close() }() // they were only read
	j.keepSnapshots(stores)
	plan, err := stores.joined().Plan(ctx, q)
	if err != nil {
		return nil, err
	}
	if err := checkKind(plan, aggregated); err != nil {
		return nil, err
	}
	// A scan that is not advanced reads nothing, and has skipped just what the axes rule out.
	rows, err := plan.Scan(ctx)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	j.Shapes, j.Outline, j.OutsideAxes = stores.shapes(), outlineOf(plan), rows.Stats().ChunksSkipped
	for _, w := range plan.Warnings() {
		j.warn(ctx, w)
	}
	return j, nil
}

// makeAbsolute frees a path from the working directory, which a worker need not share.
func makeAbsolute(loc *string) (err error) {
	if *loc != "" && !location.IsURL(*loc) {
		*loc, err = location.Abs(*loc)
	}
	return err
}

func (o *Options) makeAbsolute() error {
	err := makeAbsolute(&o.Index)
	o.Allow = slices.Clone(o.Allow)
	for i := range o.Allow {
		err = errors.Join(err, makeAbsolute(&o.Allow[i]))
	}
	return err
}

// checkKind refuses a plan that is meant for the other transform.
func checkKind(plan *reader.Plan, aggregated bool) error {
	switch {
	case plan.HasAggregates() && !aggregated:
		return refuse("the query has aggregates: use Aggregate, not Read")
	case !plan.HasAggregates() && aggregated:
		return refuse("the query has no aggregate: use Read, not Aggregate")
	}
	return nil
}

func (j *job) warn(ctx context.Context, w reader.Warning) {
	log.Warnf(ctx, "zarrq: %s: %s [%s]", location.Redact(j.Location), w.Message, w.Code)
}

// encode returns the job as bytes, which Beam passes on without looking into its types.
func (j *job) encode() ([]byte, error) { return json.Marshal(j) }

// replan makes the plan on a worker, and fails unless it is the submitted one.
func (j *job) replan(ctx context.Context, ds *reader.Dataset) (*reader.Plan, error) {
	changed := fmt.Errorf("%s: %w", location.Redact(j.Location), ErrChanged)
	plan, err := ds.Plan(ctx, j.Query)
	if errors.Is(err, reader.ErrQuery) {
		return nil, fmt.Errorf("%w: %w", changed, err)
	} else if err != nil {
		return nil, err
	}
	switch now, was := outlineOf(plan), j.Outline; {
	case now.Chunks != was.Chunks:
		return nil, fmt.Errorf("%w: the query covers %d chunks, and covered %d", changed, now.Chunks, was.Chunks)
	case now.Schema != was.Schema:
		return nil, fmt.Errorf("%w: the result has\n%s\nand had\n%s", changed, now.Schema, was.Schema)
	case now.Grid != was.Grid:
		return nil, fmt.Errorf("%w: the plan says %q, and said %q", changed, now.Grid, was.Grid)
	case now.Signature != was.Signature || now.GroupParts != was.GroupParts:
		return nil, fmt.Errorf("%w: the filter selects other positions, or an array is stored or decoded otherwise", changed)
	}
	return plan, nil
}
