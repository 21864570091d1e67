package pageindex

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/pageindex/internal/pages"
)

// Verify reads every byte of the index of this name afresh, checks it and
// decodes it. Its error joins one for each file that is damaged, which names the
// file and wraps [ErrDamaged]. A file of pages cannot be checked while its
// lookup is damaged. Verify also fails as [Catalog.Index] does.
func (c *Catalog) Verify(ctx context.Context, name string) error {
	entry, err := c.entry(name)
	if err != nil {
		return err
	}
	var faults []error
	segments := make([]*segment, len(entry.Segments))
	for i, stored := range entry.Segments {
		var found []error
		segments[i], found = c.verifySegment(ctx, segmentKey{stored.segmentFiles, entry.Kind})
		if faults = append(faults, found...); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if faults == nil {
		if _, err := newIndex(c, entry, segments); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", manifestFile, err))
		}
	}
	for i, fault := range faults {
		faults[i] = fmt.Errorf("index of %q: %w", name, fault)
	}
	return errors.Join(faults...)
}

func (c *Catalog) verifySegment(ctx context.Context, key segmentKey) (s *segment, faults []error) {
	s = &segment{folder: key.Folder}
	for _, f := range s.arrowFiles(key) {
		err := c.load(ctx, f)
		if err == nil {
			err = c.endsAt(ctx, f.name, f.want.Size)
		}
		faults = append(faults, err)
	}
	sound := errors.Join(faults...) == nil
	if sound {
		err := s.crossCheck(key.kind)
		faults, sound = append(faults, err), err == nil
	}
	if s.pages.name != "" {
		faults = append(faults, c.verifyPages(ctx, &s.pages, s.pageCheck(key.kind, sound)))
	}
	return s, slices.DeleteFunc(faults, func(err error) bool { return err == nil })
}

// pageCheck returns the most thorough check of a page. Rows can be decoded only if the tables are sound.
func (s *segment) pageCheck(kind Kind, sound bool) func(page int, stored []byte) error {
	switch {
	case kind == Bitmap:
		return func(page int, stored []byte) error {
			_, err := s.pages.decodeBitmap(page, stored)
			return err
		}
	case !sound:
		return func(page int, stored []byte) error {
			_, err := s.pages.check(page, stored)
			return err
		}
	case s.lookup.typ.IsText():
		return rowCheck[string](&s.pages)
	}
	return rowCheck[uint64](&s.pages)
}

func rowCheck[K pages.Key](f *pageFile) func(page int, stored []byte) error {
	var codec pages.Codec[K]
	var rows []pages.Row[K]
	return func(page int, stored []byte) error {
		rows = slices.Grow(rows[:0], int(f.rows[page]))[:f.rows[page]]
		return decodePage(&codec, f, page, stored, rows)
	}
}

func (c *Catalog) verifyPages(ctx context.Context, f *pageFile, check func(page int, stored []byte) error) error {
	r := f.reader(ctx, c, len(f.rows))
	r.most = maxRange
	for page := range f.rows {
		stored, err := r.fetch(page)
		if err == nil {
			err = check(page, stored)
		}
		if err != nil {
			return err
		}
	}
	if len(f.rows) == 0 {
		return nil // no reader opens the file
	}
	return c.endsAt(ctx, f.name, f.start(len(f.rows)))
}

// endsAt fails if a file goes on after so many bytes, which are more than none.
func (c *Catalog) endsAt(ctx context.Context, name string, size int64) error {
	data, err := c.files.ReadRange(ctx, name, size-1, 2)
	if err == nil && len(data) > 1 {
		return damaged("%s has more than its %d bytes", name, size)
	}
	return err
}
