package zarr

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/location"
)

var (
	errStoreNotZip     = fmt.Errorf("%w: neither a folder nor a whole zip archive", ErrNotZarr)
	errStoreZipChanged = errors.New("the archive changed while it was read")
)

// A zipDirectory lists one version of an archive.
type zipDirectory struct {
	archive Info
	entries map[string]*zipEntry
	keys    []string // sorted
	direct  bool     // no large entry is compressed
	foreign bool     // some name is not UTF-8
}

type zipEntry struct {
	header     int64        // where its local header starts
	data       atomic.Int64 // where its bytes start; 0 until the header has been read
	size       int64
	stored     int64
	crc        uint32
	method     uint16
	nameLength uint16
	encrypted  bool
	link       bool
}

// A zipWindow reads one version of an archive, a window of bytes at a time.
type zipWindow struct {
	ctx     context.Context
	store   *zipStore
	archive Info
	end     int64 // where reading ahead stops
	start   int64
	data    []byte
}

// zipWindowSize bounds both the memory and the number of round trips.
const zipWindowSize = 8 << 20

func (w *zipWindow) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		if offset < 0 || offset >= w.archive.Size {
			return n, io.EOF
		}
		if offset < w.start || offset >= w.start+int64(len(w.data)) {
			length := min(max(w.end-offset, int64(len(p)-n)), zipWindowSize, w.archive.Size-offset)
			if w.data, err = w.store.read(w.ctx, w.archive, Request{Offset: offset, Length: length}); err != nil {
				return n, err
			}
			w.start = offset
		}
		copied := copy(p[n:], w.data[offset-w.start:])
		n += copied
		offset += int64(copied)
	}
	return n, nil
}

// zipOffset is a reader that fails with the offset it was asked for. Package
// zip tells where an entry's header is only by reading it, which would cost a
// round trip outside any context.
type zipOffset int64

func (zipOffset) Error() string                              { return "zip entry offset" }
func (zipOffset) ReadAt(_ []byte, offset int64) (int, error) { return 0, zipOffset(offset) }

func (s *zipStore) load(ctx context.Context) (*zipDirectory, error) {
	// The end record is within 65 KiB of the end, and often the whole directory is.
	tail, err := s.source.Get(ctx, s.key, Request{Offset: -128 << 10})
	if err != nil {
		return nil, err
	}
	if tail.Size < 0 {
		return nil, fmt.Errorf("%s: the server does not tell the archive's size", s.name)
	}
	source := &struct{ io.ReaderAt }{&zipWindow{
		ctx: ctx, store: s, archive: tail.Info, end: tail.Size, start: tail.Size - int64(len(tail.Data)), data: tail.Data,
	}}
	archive, err := zip.NewReader(source, tail.Size)
	if errors.Is(err, zip.ErrFormat) || errors.Is(err, io.EOF) {
		err = errStoreNotZip
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	source.ReaderAt = zipOffset(0)

	dir := &zipDirectory{archive: tail.Info, entries: make(map[string]*zipEntry, len(archive.File)), direct: true}
	root := zipRoot(archive.File)
	for _, f := range archive.File {
		key, ok := strings.CutPrefix(zipKey(f), root)
		if !ok || key == "" {
			continue
		}
		_, err := f.DataOffset()
		header, ok := errors.AsType[zipOffset](err)
		if !ok {
			return nil, fmt.Errorf("%s: cannot locate %s in the archive", s.name, key)
		}
		e := &zipEntry{
			header: int64(header), size: int64(f.UncompressedSize64), stored: int64(f.CompressedSize64),
			crc: f.CRC32, method: f.Method, nameLength: uint16(len(f.Name)),
			encrypted: f.Flags&1 != 0, link: !f.Mode().IsRegular(),
		}
		dir.entries[key] = e // a writer replaces an entry by adding it again
		dir.foreign = dir.foreign || !utf8.ValidString(key)
		dir.direct = dir.direct && (e.method == zip.Store || e.size <= zipSmall)
	}
	dir.keys = slices.Sorted(maps.Keys(dir.entries))
	return dir, nil
}

// zipKey returns an entry's name as a key, or "" for a folder or litter.
func zipKey(f *zip.File) string {
	name := strings.ReplaceAll(f.Name, `\`, "/")
	if strings.HasSuffix(name, "/") || f.Mode().IsDir() {
		return ""
	}
	name = path.Clean("/" + name)[1:]
	if strings.HasPrefix(name, "__MACOSX/") || location.CheckKey(name) != nil {
		return ""
	}
	return name
}

// zipRoot returns the prefix of the deepest folder that holds all the
// metadata, so that a store may be zipped from within or from above.
func zipRoot(files []*zip.File) string {
	root, found := "", false
	for _, f := range files {
		key := zipKey(f)
		if !storeIsMetadata(key) {
			continue
		}
		if !found {
			root, _ = path.Split(key)
			found = true
		}
		for !strings.HasPrefix(key, root) {
			root, _ = path.Split(root[:len(root)-1])
		}
	}
	return root
}
