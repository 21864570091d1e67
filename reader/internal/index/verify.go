package index

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// Verify checks every byte of every index in the folder, of whichever group. Its error joins one for each damaged file.
func (f *Folder) Verify(ctx context.Context) error {
	ctx, _, end, err := f.env.Begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	for attempt := 0; ; attempt++ {
		manifest, err := f.openManifest(ctx, true)
		if err == nil {
			err = f.verifyAll(ctx, manifest)
		}
		if err == nil {
			return nil
		} else if !errors.Is(err, pageindex.ErrReplaced) || attempt == 3 {
			return fmt.Errorf("%s: %w", f.describe(), withRemedy(err))
		}
	}
}

func (f *Folder) verifyAll(ctx context.Context, manifest *pageindex.Catalog) error {
	var faults []error
	for _, name := range manifest.Names() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if f.knowsKind(manifest, name) {
			faults = append(faults, manifest.Verify(ctx, name))
		}
	}
	return errors.Join(faults...)
}

// knowsKind warns of an index whose kind is that of a later release.
func (f *Folder) knowsKind(manifest *pageindex.Catalog, name string) bool {
	_, err := manifest.Kind(name)
	if err != nil {
		f.warnings.Addf(diag.IndexUnused, "an index is passed over: %v", err)
	}
	return err == nil
}

// Drop removes the indexes of the named arrays, which need no longer be in the store, and keeps the others.
func (f *Folder) Drop(ctx context.Context, columns []string) error {
	names, err := f.parseNames(columns)
	if err != nil {
		return err
	} else if names == nil {
		return diag.Queryf("name the arrays whose indexes are to be dropped")
	}
	if _, err := f.writable(); err != nil {
		return err
	}
	if _, err := f.openManifest(ctx, true); err != nil {
		return fmt.Errorf("cannot drop from %s: %w", f.describe(), withRemedy(err))
	}
	_, err = f.change(ctx, nil, func(u *upkeep) error {
		var doomed []string
		for _, name := range names {
			entry, err := f.entryOf(ctx, u.writer.Catalog(), name)
			if err == nil && !slices.Contains(doomed, entry) {
				doomed, err = append(doomed, entry), u.writer.Drop(ctx, entry)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// entryOf returns the name that the index of a column has in a manifest.
func (f *Folder) entryOf(ctx context.Context, manifest *pageindex.Catalog, name string) (string, error) {
	var indexed []string
	for _, entry := range manifest.Names() {
		if column, ok := f.indexedColumn(entry); ok && column == name {
			return entry, nil
		} else if ok {
			indexed = append(indexed, column)
		}
	}
	// The store knows the other ways to write a name.
	if p, err := f.planArray(ctx, name); err == nil && slices.Contains(manifest.Names(), f.indexName(p.From)) {
		return f.indexName(p.From), nil
	}
	others := "no other array of this group has one"
	if indexed != nil {
		others = "these have one: " + display.Abridge(indexed)
	}
	return "", diag.Query(fmt.Errorf("there is %w of %q, and %s", pageindex.ErrNoIndex, name, others))
}
