package zarr

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"unicode/utf8"
)

// A Writer makes a new Zarr v3 store. Add groups and arrays, write their
// chunks, and call [Writer.Commit]; until then readers find no store there, or
// the old one. It is safe for concurrent use.
//
// Chunks are compressed with Blosc (LZ4, byte shuffle) and end in a CRC-32C.
type Writer struct {
	name string // for messages
	dest destination

	// Each write holds a read lock, so that the end waits for those under way.
	mu     sync.RWMutex
	nodes  map[string]*newNode // by path, with every group above another node
	closed bool
	failed atomic.Pointer[error] // the first write that failed
}

// A destination is where a [Writer] puts its keys.
type destination interface {
	put(ctx context.Context, key string, value []byte) error
	// commit follows the last put, which is that of the root's metadata.
	commit(ctx context.Context) error
	abort() error
}

// A newNode is a group or an array that is being written.
type newNode struct {
	array map[string]any // the members of an array's metadata; nil for a group
	attrs map[string]any
	added bool // and not only implied by a node below
}

func newWriter(name string, dest destination) *Writer {
	return &Writer{name: name, dest: dest, nodes: map[string]*newNode{"": {}}}
}

// ErrInvalidName means that a group or an array cannot have a name. See [CheckName].
var ErrInvalidName = errors.New("not a valid Zarr name")

// CheckName returns an error that wraps [ErrInvalidName] unless a group or an
// array may have this name. Zarr v3 forbids a name that is empty, holds a slash,
// is all periods, starts with two underscores or is "zarr.json". Also refused
// are backslashes, which some readers take for slashes, NUL and invalid UTF-8.
func CheckName(name string) error {
	var why string
	switch {
	case strings.Trim(name, ".") == "":
		why = "it is empty or all periods"
	case strings.ContainsAny(name, `/\`):
		why = "it holds a slash or a backslash"
	case strings.HasPrefix(name, "__") || name == "zarr.json":
		why = "it is reserved"
	case !utf8.ValidString(name) || strings.ContainsRune(name, 0):
		why = "it holds NUL or is not UTF-8"
	default:
		return nil
	}
	return fmt.Errorf("%q is %w: %s", name, ErrInvalidName, why)
}

// AddGroup adds a group with these attributes. A path is names between slashes,
// and "" is the root. A group that only holds other nodes need not be added.
//
// Attributes are what encoding/json can write, and are copied. JSON has no NaN
// or infinities, so these become the texts "NaN", "Infinity" and "-Infinity".
func (w *Writer) AddGroup(path string, attrs map[string]any) error {
	if err := w.add(path, new(newNode), attrs); err != nil {
		return nodeError("group", path, err)
	}
	return nil
}

func (w *Writer) add(at string, node *newNode, attrs map[string]any) error {
	node.added, node.attrs = true, make(map[string]any, len(attrs))
	for name, value := range attrs {
		if err := node.setAttr(name, value); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return fs.ErrClosed
	}
	var above []string
	if at != "" {
		names := strings.Split(at, "/")
		for i, name := range names {
			if err := CheckName(name); err != nil {
				return err
			}
			parent := strings.Join(names[:i], "/")
			if n := w.nodes[parent]; n == nil {
				above = append(above, parent)
			} else if n.array != nil {
				return errors.New("an array cannot hold other nodes")
			}
		}
	}
	if old := w.nodes[at]; old != nil && (old.added || node.array != nil && len(w.nodes) > 1) {
		return errors.New("the path is already in use")
	}
	for _, parent := range above {
		w.nodes[parent] = new(newNode)
	}
	w.nodes[at] = node
	return nil
}

// Commit writes the metadata, the root's last and with a consolidated copy of
// the rest, and makes the store appear. It fails if a write of cells has failed,
// and with the errors of [Create] if the path has since been taken. When it
// fails, it undoes the work as [Writer.Abort] does.
func (w *Writer) Commit(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return w.fail(fs.ErrClosed)
	}
	w.closed = true
	if failed := w.failed.Load(); failed != nil {
		return errors.Join(*failed, w.fail(w.dest.abort()))
	}
	if err := w.commit(ctx); err != nil {
		return w.fail(errors.Join(err, w.dest.abort()))
	}
	return nil
}

func (w *Writer) commit(ctx context.Context) error {
	members := map[string]any{}
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(w.nodes))) {
		document := w.nodes[at].document()
		if at != "" {
			members[at] = document
		} else if w.nodes[at].array == nil {
			document["consolidated_metadata"] = map[string]any{"kind": "inline", "must_understand": false, "metadata": members}
		}
		text, err := encodeDocument(document)
		if err == nil {
			err = w.dest.put(ctx, path.Join(at, "zarr.json"), text)
		}
		if err != nil {
			return err
		}
	}
	return w.dest.commit(ctx)
}

// Abort waits for the writes under way, and removes all that was written. After
// Commit it does nothing, so it can be deferred. It takes no context, as it must
// also work when that has ended. After either call, writes fail with fs.ErrClosed.
func (w *Writer) Abort() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	w.closed = true
	return w.fail(w.dest.abort())
}

// fail names the store in an error, if there is one.
func (w *Writer) fail(err error) error { return writeError(w.name, err) }

func writeError(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("cannot write %s: the disk is full (%w)", name, err)
	}
	return fmt.Errorf("cannot write %s: %w", name, err)
}
