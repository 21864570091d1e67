package beamio

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/zarrq/zarrq/reader"
)

// A Store is another store that a query reads, as in [reader.Dataset.With].
type Store struct {
	// Location is a folder, .zip file or URL that this process and every worker can reach.
	Location string
	// Options says how to open it. Those that share out or bound the work, and With, are ignored.
	Options Options
}

// mainStore is the name under which a job keeps what concerns its main store. No other can have it.
const mainStore = ""

// datasets are the open stores of a job, by name.
type datasets map[string]*reader.Dataset

// stores returns all that the job reads, by name.
func (j *job) stores() map[string]Store {
	all := map[string]Store{}
	maps.Copy(all, j.Options.With)
	all[mainStore] = Store{j.Location, j.Options}
	return all
}

// open opens the job's stores, as they were when it was made if it has been.
func (j *job) open(ctx context.Context, useIndexes bool) (datasets, error) {
	all := datasets{}
	for name, store := range j.stores() {
		store.Options.NoIndex = store.Options.NoIndex || !useIndexes
		ds, err := store.Options.open(ctx, store.Location, j.Shapes[name])
		if err != nil {
			return nil, errors.Join(err, all.close())
		}
		all[name] = ds
	}
	return all, nil
}

// keepSnapshots has the workers read the snapshots that are open, as a branch may move while the pipeline runs.
func (j *job) keepSnapshots(all datasets) {
	for name, ds := range all {
		switch repository := ds.Repository(); {
		case repository == nil:
		case name == mainStore:
			j.Options.At = repository.Snapshot().ID
		default:
			store := j.Options.With[name]
			store.Options.At = repository.Snapshot().ID
			j.Options.With[name] = store
		}
	}
}

// joined returns the main dataset with the others.
func (all datasets) joined() *reader.Dataset {
	ds := all[mainStore]
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if name != mainStore {
			ds = ds.With(name, all[name])
		}
	}
	return ds
}

func (all datasets) shapes() map[string]map[string][]int64 {
	shapes := map[string]map[string][]int64{}
	for name, ds := range all {
		shapes[name] = ds.Shapes()
	}
	return shapes
}

func (all datasets) close() (err error) {
	for _, ds := range all {
		err = errors.Join(err, ds.Close())
	}
	return err
}
