package icechunk

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/icechunk/internal/flat"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

// A Snapshot describes one commit.
type Snapshot struct {
	// ID is 20 letters and digits, and can be given as [Options.At].
	ID      string `json:"id"`
	Message string `json:"message"`
	// Time is when it was committed, in UTC and whole microseconds.
	Time time.Time `json:"time"`
}

// The fields that are read of the tables in a snapshot.
const (
	snapshotID, snapshotParent, snapshotNodes, snapshotTime, snapshotMessage = 0, 1, 2, 3, 4
	nodeID, nodePath, nodeMetadata, nodeKind, nodeData                       = 0, 1, 2, 3, 4
	arrayManifests                                                           = 2
	coverManifest, coverExtents                                              = 0, 1

	kindArray, kindGroup = 1, 2
)

// A snapshot is the contents of a snapshot file.
type snapshot struct {
	Snapshot Snapshot
	parent   *id // only in version 1
	tree     refs.Tree
	nodes    map[string]*node // by path, with no slash at the start
}

type node struct {
	id       [8]byte
	metadata []byte
	// covers are sorted by where they start along axis, on which most of them differ.
	covers []cover
	axis   int
}

// A cover is a box of an array's chunks, and the manifest that has their references.
type cover struct {
	manifest id
	extents  []byte // two uint32 for each dimension: from and to
	// reach is the greatest end along the node's axis, of this cover and those before it.
	reach int64
}

func (c *cover) rank() int           { return len(c.extents) / 8 }
func (c *cover) from(axis int) int64 { return int64(binary.LittleEndian.Uint32(c.extents[8*axis:])) }
func (c *cover) to(axis int) int64   { return int64(binary.LittleEndian.Uint32(c.extents[8*axis+4:])) }

func describe(i id, message string, microseconds uint64) (Snapshot, error) {
	when := time.UnixMicro(int64(microseconds)).UTC()
	if when.Year() < 1970 || when.Year() > 9999 {
		return Snapshot{}, fmt.Errorf("it is damaged: the time of snapshot %s is out of range", i)
	}
	return Snapshot{ID: i.String(), Message: message, Time: when}, nil
}

func readSnapshot(ctx context.Context, store zarr.Store, i id) (*snapshot, error) {
	return readFile(ctx, store, "snapshots/"+i.String(), snapshotFile, func(data []byte) (*snapshot, error) { return parseSnapshot(data, i) })
}

func parseSnapshot(data []byte, want id) (s *snapshot, err error) {
	r := &flat.Reader{Buffer: data}
	root := r.Root().Require(snapshotID, snapshotNodes)
	if found := idOf(root.Struct(snapshotID, len(want))); found != want {
		return nil, cmp.Or(r.Err, fmt.Errorf("it holds the snapshot %s", found))
	}
	s = &snapshot{nodes: map[string]*node{}}
	// The copy lets a log drop each file that it has read.
	if s.Snapshot, err = describe(want, strings.Clone(root.String(snapshotMessage)), root.Uint(snapshotTime, 8)); err != nil {
		return nil, err
	}
	if root.Has(snapshotParent) {
		s.parent = new(idOf(root.Struct(snapshotParent, len(want))))
	}
	// Tables may be shared, so that a small file could list without end.
	nodes, room := root.Tables(snapshotNodes), len(data)
	for i := 0; i < nodes.Len() && r.Err == nil; i++ {
		table := nodes.At(i).Require(nodeID, nodePath, nodeMetadata, nodeData)
		path, absolute := strings.CutPrefix(table.String(nodePath), "/")
		kind := table.Uint(nodeKind, 1)
		n := &node{metadata: table.Bytes(nodeMetadata, 1)}
		copy(n.id[:], table.Struct(nodeID, len(n.id)))
		var covers flat.Vector
		if kind == kindArray {
			covers = table.Table(nodeData).Require(arrayManifests).Tables(arrayManifests)
		}
		if room -= len(path) + 16*covers.Len(); !absolute || room < 0 || s.nodes[path] != nil || kind != kindArray && kind != kindGroup {
			return nil, cmp.Or(r.Err, fmt.Errorf("it is damaged: the node %.200q is not valid", "/"+path))
		}
		if err := cmp.Or(n.setCovers(covers), s.tree.Add(path, "zarr.json", kind == kindArray)); err != nil {
			return nil, cmp.Or(r.Err, err)
		}
		s.nodes[path] = n
	}
	s.tree.Finish(3)
	return s, r.Err
}

func (n *node) setCovers(tables flat.Vector) error {
	n.covers = make([]cover, tables.Len())
	for i := range n.covers {
		table := tables.At(i).Require(coverManifest, coverExtents)
		c := &n.covers[i]
		c.manifest, c.extents = idOf(table.Struct(coverManifest, len(c.manifest))), table.Bytes(coverExtents, 8)
		if c.rank() != n.covers[0].rank() || c.rank() > refs.MaxRank {
			return errors.New("it is damaged: the manifests of an array differ in rank, or have too many dimensions")
		}
	}
	if len(n.covers) == 0 || n.covers[0].rank() == 0 {
		return nil
	}
	most := 0
	for axis := range n.covers[0].rank() {
		starts := map[int64]bool{}
		for i := range n.covers {
			starts[n.covers[i].from(axis)] = true
		}
		if len(starts) > most {
			n.axis, most = axis, len(starts)
		}
	}
	slices.SortFunc(n.covers, func(x, y cover) int { return cmp.Compare(x.from(n.axis), y.from(n.axis)) })
	var reach int64
	for i := range n.covers {
		reach = max(reach, n.covers[i].to(n.axis))
		n.covers[i].reach = reach
	}
	return nil
}

// coverOf returns the cover of a chunk, or nil if there is none.
func (n *node) coverOf(index []int64) (found *cover, err error) {
	if len(n.covers) == 0 {
		return nil, nil
	}
	candidates := n.covers
	if rank := n.covers[0].rank(); rank != len(index) {
		return nil, fmt.Errorf("the snapshot gives its array %d dimensions, and the key has %d", rank, len(index))
	} else if rank > 0 {
		candidates = candidates[:sort.Search(len(candidates), func(i int) bool { return candidates[i].from(n.axis) > index[n.axis] })]
		candidates = candidates[sort.Search(len(candidates), func(i int) bool { return candidates[i].reach > index[n.axis] }):]
	}
	for i := range candidates {
		c, inside := &candidates[i], true
		for axis, at := range index {
			inside = inside && c.from(axis) <= at && at < c.to(axis)
		}
		if inside && found != nil {
			return nil, fmt.Errorf("the snapshot is damaged: it has the chunk in both of the manifests %s and %s", found.manifest, c.manifest)
		} else if inside {
			found = c
		}
	}
	return found, nil
}
