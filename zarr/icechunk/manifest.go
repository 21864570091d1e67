package icechunk

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"sort"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrq/zarrq/zarr/icechunk/internal/flat"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

// The fields that are read of the tables in a manifest.
const (
	manifestID, manifestArrays, manifestDictionary, manifestCompression = 0, 1, 2, 3
	listNode, listRefs                                                  = 0, 1
	refIndex, refInline, refOffset, refLength, refChunk                 = 0, 1, 2, 3, 4
	refLocation, refETag, refModified, refCompressedLocation            = 5, 6, 7, 8
)

// maxLocationBytes is the most that Icechunk lets a compressed location decode to.
const maxLocationBytes = 1024

// A manifest is the contents of a manifest file. Its references are searched where they lie.
type manifest struct {
	data  []byte
	lists map[[8]byte]int // the position of each array's table, by its node's id
	// locations decodes compressed locations, or is nil. It starts no goroutine, and needs no closing.
	locations *zstd.Decoder
}

// A chunkRef is a reference as a manifest has it. Exactly one of inline, file and location is set.
type chunkRef struct {
	inline         []byte
	file           []byte // an id
	location       string
	offset, length int64
	checksum       refs.Checksum
}

func parseManifest(data []byte, want id) (*manifest, error) {
	r := &flat.Reader{Buffer: data}
	root := r.Root().Require(manifestID, manifestArrays)
	if found := idOf(root.Struct(manifestID, len(want))); found != want {
		return nil, cmp.Or(r.Err, fmt.Errorf("it holds the manifest %s", found))
	}
	m := &manifest{data: data, lists: map[[8]byte]int{}}
	lists, room := root.Tables(manifestArrays), len(data)/4
	for i := 0; i < lists.Len() && r.Err == nil; i++ {
		list := lists.At(i).Require(listNode, listRefs)
		var node [8]byte
		copy(node[:], list.Struct(listNode, len(node)))
		chunks := list.Tables(listRefs)
		// A search would take what is out of order for absent.
		if room -= chunks.Len(); room < 0 || m.lists[node] != 0 || !isSorted(chunks) {
			return nil, cmp.Or(r.Err, errors.New("it is damaged: its references are repeated or out of order"))
		}
		m.lists[node] = list.At
	}
	dictionary := root.Bytes(manifestDictionary, 1)
	if dictionary == nil || root.Has(manifestCompression) && root.Uint(manifestCompression, 1) != 1 {
		return m, r.Err
	}
	// Like zstd itself, take a dictionary that lacks the magic number as plain content.
	option := zstd.WithDecoderDictRaw(0, dictionary)
	if len(dictionary) >= 8 && binary.LittleEndian.Uint32(dictionary) == 0xEC30A437 {
		option = zstd.WithDecoderDicts(dictionary)
	}
	var err error
	if m.locations, err = zstd.NewReader(nil, option, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
		return nil, fmt.Errorf("it is damaged: the dictionary of its locations: %w", err)
	}
	return m, r.Err
}

func isSorted(chunks flat.Vector) bool {
	var last []int64
	for i := range chunks.Len() {
		index := chunks.At(i).Require(refIndex).Bytes(refIndex, 4)
		if len(index) > 4*refs.MaxRank || i > 0 && (len(index) != 4*len(last) || compareIndex(index, last) <= 0) {
			return false
		}
		for last = last[:0]; len(index) > 0; index = index[4:] {
			last = append(last, int64(binary.LittleEndian.Uint32(index)))
		}
	}
	return true
}

// compareIndex compares a stored index with one of the same rank.
func compareIndex(stored []byte, index []int64) int {
	for axis, at := range index {
		if order := cmp.Compare(int64(binary.LittleEndian.Uint32(stored[4*axis:])), at); order != 0 {
			return order
		}
	}
	return 0
}

// find returns the reference of a chunk of an array, if there is one.
func (m *manifest) find(node [8]byte, index []int64) (ref chunkRef, ok bool, err error) {
	if m.lists[node] == 0 {
		return ref, false, errors.New("it lacks an array that the snapshot says it has")
	}
	r := &flat.Reader{Buffer: m.data}
	chunks := r.Table(m.lists[node]).Tables(listRefs)
	if chunks.Len() > 0 && len(chunks.At(0).Bytes(refIndex, 4)) != 4*len(index) {
		return ref, false, errors.New("it is damaged: its references have another rank than their array")
	}
	i, ok := sort.Find(chunks.Len(), func(i int) int { return -compareIndex(chunks.At(i).Bytes(refIndex, 4), index) })
	if !ok {
		return ref, false, nil
	}
	table := chunks.At(i)
	ref = chunkRef{
		inline: table.Bytes(refInline, 1), file: table.Struct(refChunk, len(id{})), location: table.String(refLocation),
		offset: int64(table.Uint(refOffset, 8)), length: int64(table.Uint(refLength, 8)),
		checksum: refs.Checksum{ETag: table.String(refETag), Modified: int64(table.Uint(refModified, 4))},
	}
	if compressed := table.Bytes(refCompressedLocation, 1); compressed != nil {
		if m.locations == nil {
			return ref, false, errors.New("it has a compressed location, and no zstd dictionary")
		}
		location, err := m.locations.DecodeAll(compressed, make([]byte, 0, maxLocationBytes))
		if err != nil {
			return ref, false, fmt.Errorf("it is damaged: a compressed location: %w", err)
		}
		ref.location = string(location)
	}
	kinds := 0
	for _, set := range [...]bool{ref.inline != nil, ref.file != nil, ref.location != ""} {
		if set {
			kinds++
		}
	}
	if kinds != 1 {
		return ref, false, cmp.Or(r.Err, errors.New("it is damaged: the reference is not exactly one of inline, native and virtual"))
	}
	return ref, true, r.Err
}
