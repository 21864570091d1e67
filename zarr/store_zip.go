package zarr

import (
	"archive/zip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"github.com/zarrq/zarrq/internal/byterange"
	"github.com/zarrq/zarrq/internal/location"
)

// zipSmall is the size up to which a range is cut from the whole entry, so
// that its checksum can be verified.
const zipSmall = 64 << 10

// A zipStore is an archive that is one key of another store. Each request
// checks the archive's version, and reads the directory again if that is new.
type zipStore struct {
	source    Store
	key, name string
	loading   sync.Mutex
	dir       atomic.Pointer[zipDirectory]
}

// OpenZipStore opens the zip archive that is the value of key in source, and
// reads it by ranges. The archive may have been made from within the Zarr store
// or from a folder above it. The result is a [Lister] and a [Statter].
func OpenZipStore(ctx context.Context, source Store, key string) (Store, error) {
	return openZipStore(ctx, source, key, key)
}

func openZipStore(ctx context.Context, source Store, key, name string) (Store, error) {
	s := &zipStore{source: source, key: key, name: name}
	dir, err := s.load(ctx)
	if err != nil {
		return nil, err
	}
	s.dir.Store(dir)
	return s, nil
}

// IsLocal is false if there are large compressed entries, as each small piece
// of one would inflate it all.
func (s *zipStore) IsLocal() bool { return IsLocal(s.source) && s.dir.Load().direct }

// zipSourceError keeps a vanished or forbidden archive from passing for an absent key.
func zipSourceError(err error) error {
	if errors.Is(err, ErrNotFound) {
		return errors.New("the archive is gone")
	}
	if errors.Is(err, ErrForbidden) {
		return errors.New(err.Error())
	}
	return err
}

func zipSame(a, b Info) bool { return a.Version == b.Version && a.Size == b.Size }

// read returns exactly the bytes asked for, of that version of the archive.
func (s *zipStore) read(ctx context.Context, archive Info, req Request) ([]byte, error) {
	obj, err := s.source.Get(ctx, s.key, req)
	switch {
	case err != nil:
		return nil, zipSourceError(err)
	case !zipSame(obj.Info, archive):
		return nil, errStoreZipChanged
	case int64(len(obj.Data)) != req.Length:
		return nil, io.ErrUnexpectedEOF
	}
	return obj.Data, nil
}

func (s *zipStore) statArchive(ctx context.Context) (Info, error) {
	if statter, ok := s.source.(Statter); ok {
		return statter.Stat(ctx, s.key)
	}
	obj, err := s.source.Get(ctx, s.key, Request{Length: 1})
	return obj.Info, err
}

// current returns the directory of the archive as it is now.
func (s *zipStore) current(ctx context.Context) (*zipDirectory, error) {
	info, err := s.statArchive(ctx)
	if err != nil {
		return nil, zipSourceError(err)
	}
	if dir := s.dir.Load(); zipSame(dir.archive, info) {
		return dir, nil
	}
	s.loading.Lock()
	defer s.loading.Unlock()
	if dir := s.dir.Load(); zipSame(dir.archive, info) {
		return dir, nil
	}
	dir, err := s.load(ctx)
	if err != nil {
		return nil, zipSourceError(err)
	}
	s.dir.Store(dir)
	return dir, nil
}

// info builds on the archive's version. The entry's CRC alone would not do:
// it is the same for all values that end in their own CRC.
func (d *zipDirectory) info(e *zipEntry) Info {
	info := Info{Size: e.size, Changed: d.archive.Changed}
	if d.archive.Version != "" {
		info.Version = d.archive.Version + "." + strconv.FormatUint(uint64(e.crc), 32)
	}
	return info
}

func (s *zipStore) fail(key string, err error) error { return &storeError{s.name + "/", key, err} }

func (s *zipStore) find(ctx context.Context, key string) (*zipDirectory, *zipEntry, error) {
	dir, err := s.current(ctx)
	if err != nil {
		return nil, nil, s.fail(key, err)
	}
	e := dir.entries[key]
	if e == nil {
		for i := range len(key) {
			if key[i] == '/' && dir.entries[key[:i]] != nil && dir.entries[key[:i]].link {
				return nil, nil, s.fail(key, fmt.Errorf("%s is a symbolic link in the archive", key[:i]))
			}
		}
		// An archive does not say which code page its names are in.
		if dir.foreign && utf8.ValidString(key) && utf8.RuneCountInString(key) < len(key) {
			return nil, nil, s.fail(key, errors.New("the archive has names that are not UTF-8, and this may be one: unpack it, or zip it with UTF-8 names"))
		}
		return nil, nil, s.fail(key, ErrNotFound)
	}
	return dir, e, nil
}

func (s *zipStore) Stat(ctx context.Context, key string) (Info, error) {
	if err := storeCheck(ctx, key); err != nil {
		return Info{}, err
	}
	dir, e, err := s.find(ctx, key)
	if err != nil {
		return Info{}, err
	}
	return dir.info(e), nil
}

func (s *zipStore) List(ctx context.Context, folder string, recursive bool, visit func(Entry) error) error {
	prefix, err := location.Prefix(folder)
	if err != nil {
		return err
	}
	dir, err := s.current(ctx)
	if err != nil {
		return s.fail(folder, err)
	}
	return location.Walk(dir.keys, prefix, recursive, func(key string, isDir bool) error {
		if isDir {
			return visit(Entry{Key: key, IsDir: true})
		}
		return visit(Entry{Key: key, Info: dir.info(dir.entries[key])})
	})
}

func (s *zipStore) Get(ctx context.Context, key string, req Request) (obj Object, err error) {
	if err := storeCheck(ctx, key); err != nil {
		return Object{}, err
	}
	// Reading checks the version by itself, so the known directory is tried first.
	dir, want := s.dir.Load(), byterange.Request(req).Once()
	e := dir.entries[key]
	if e != nil {
		obj, err = s.readEntry(ctx, dir, e, want)
	}
	if e == nil || errors.Is(err, errStoreZipChanged) || err == nil && len(obj.Data) == 0 {
		if dir, e, err = s.find(ctx, key); err != nil {
			return Object{}, err
		}
		obj, err = s.readEntry(ctx, dir, e, want)
	}
	if err != nil {
		return Object{}, s.fail(key, err)
	}
	return obj, nil
}

var (
	errStoreZipDamaged  = errors.New("the archive is damaged")
	errStoreZipChecksum = fmt.Errorf("%w: wrong checksum", errStoreZipDamaged)
)

func (e *zipEntry) check(archiveSize int64) error {
	const maxDeflateRatio = 1032
	switch {
	case e.encrypted:
		return errors.New("the archive is encrypted")
	case e.link:
		return storeNotRegular(false)
	case e.method != zip.Store && e.method != zip.Deflate:
		return fmt.Errorf("zip compression method %d is not supported, only stored and deflated entries", e.method)
	case e.header < 0 || e.size < 0 || e.stored < 0 || e.stored > archiveSize-e.header,
		e.method == zip.Store && e.size != e.stored,
		e.size/maxDeflateRatio > e.stored:
		return fmt.Errorf("%w: impossible sizes", errStoreZipDamaged)
	}
	return nil
}

func (s *zipStore) readEntry(ctx context.Context, dir *zipDirectory, e *zipEntry, req byterange.Request) (Object, error) {
	if err := e.check(dir.archive.Size); err != nil {
		return Object{}, err
	}
	obj := Object{Info: dir.info(e)}
	start, n, err := req.Resolve(e.size)
	if err != nil || n == 0 {
		return obj, err
	}
	// A stream costs a copy, but brings header and data in one round trip.
	stream := e.method != zip.Store || n < e.size && e.size <= zipSmall || n == e.size && !IsLocal(s.source)
	window := &zipWindow{ctx: ctx, store: s, archive: dir.archive}
	if stream {
		const usualExtra = 128
		window.end = e.header + zipHeaderSize + int64(e.nameLength) + usualExtra + e.stored
	}
	offset, err := e.locate(window)
	if err != nil {
		return obj, err
	}
	if stream {
		window.end = offset + e.stored
		obj.Data, err = e.extract(io.NewSectionReader(window, offset, e.stored), req, start, n)
		return obj, err
	}
	obj.Data, err = s.read(ctx, dir.archive, Request{Offset: offset + start, Length: n, Limit: req.Limit, Alloc: req.Alloc})
	if err == nil && n == e.size && crc32.ChecksumIEEE(obj.Data) != e.crc {
		err = errStoreZipChecksum
	}
	return obj, err
}

const zipHeaderSize = 30

// locate returns where the entry's bytes start.
func (e *zipEntry) locate(archive io.ReaderAt) (int64, error) {
	if offset := e.data.Load(); offset != 0 {
		return offset, nil
	}
	var h [zipHeaderSize]byte
	if _, err := archive.ReadAt(h[:], e.header); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	if string(h[:4]) != "PK\x03\x04" {
		return 0, fmt.Errorf("%w: no header where the entry should start", errStoreZipDamaged)
	}
	offset := e.header + zipHeaderSize + int64(binary.LittleEndian.Uint16(h[26:])) + int64(binary.LittleEndian.Uint16(h[28:]))
	e.data.Store(offset)
	return offset, nil
}

var zipInflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// extract keeps n bytes from start, and goes through all of the entry for its checksum.
func (e *zipEntry) extract(src io.Reader, req byterange.Request, start, n int64) ([]byte, error) {
	if e.method == zip.Deflate {
		inflater := zipInflaters.Get().(interface {
			io.Reader
			flate.Resetter
		})
		defer zipInflaters.Put(inflater)
		if err := inflater.Reset(src, nil); err != nil {
			return nil, err
		}
		src = inflater
	}
	sum := crc32.NewIEEE()
	src = io.TeeReader(io.LimitReader(src, e.size+1), sum)
	data, err := req.ReadN(src, start, n)
	var rest int64
	if err == nil {
		rest, err = io.Copy(io.Discard, src)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("extracting from the archive: %w", err)
	case start+n+rest != e.size:
		return nil, fmt.Errorf("%w: the entry is not of its stated size", errStoreZipDamaged)
	case sum.Sum32() != e.crc:
		return nil, errStoreZipChecksum
	}
	return data, nil
}
