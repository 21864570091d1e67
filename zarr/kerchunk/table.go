package kerchunk

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"slices"
	"sort"

	"github.com/zarrq/zarrq/zarr"
)

const (
	maxTableBytes = 2 << 30
	blockBytes    = 1 << 20
	// recentTargets is how many targets a table remembers while it is built, so as to keep each once.
	recentTargets = 1 << 14
)

// The kinds of entry.
const (
	kindJSON     = iota // any value, as its text
	kindRange           // a range of a target that may have templates in it
	kindRendered        // a range of a target that is final
	kindWhole           // all of a target that is final
)

// An entry is a reference. Text is its value if that is JSON, and otherwise its target.
type entry struct {
	kind           byte
	text           []byte
	offset, length int64
}

// A table maps keys to entries, in about 40 bytes for each beside the texts, and with no pointers for the collector to follow.
type table struct {
	records, texts arena
	count          int
	recent         map[uint64]uint64 // the positions of texts, by their hashes
	scratch        []byte

	seed  maphash.Seed
	index []slot // sorted
}

type slot struct{ hash, position uint64 }

// An arena holds strings of bytes, each after its length. A position is a block's number and an offset in it.
type arena struct {
	blocks [][]byte
	size   int64
}

func (a *arena) add(data []byte) (position uint64) {
	last := len(a.blocks) - 1
	if n := binary.MaxVarintLen64 + len(data); last < 0 || cap(a.blocks[last])-len(a.blocks[last]) < n {
		a.blocks, last = append(a.blocks, make([]byte, 0, max(n, int(min(a.size+4096, blockBytes))))), last+1
		a.size += int64(cap(a.blocks[last]))
	}
	position = uint64(last)<<32 | uint64(len(a.blocks[last]))
	a.blocks[last] = append(binary.AppendUvarint(a.blocks[last], uint64(len(data))), data...)
	return position
}

// get also returns the position after the string.
func (a *arena) get(position uint64) (data []byte, next uint64) {
	data = a.blocks[position>>32][uint32(position):]
	n, used := binary.Uvarint(data)
	return data[used:][:n:n], position + uint64(used) + n
}

func newTable() *table { return &table{seed: maphash.MakeSeed(), recent: map[uint64]uint64{}} }

// add copies key and e. Of entries with one key, the last counts.
func (t *table) add(key []byte, e entry) error {
	record := append(append(binary.AppendUvarint(t.scratch[:0], uint64(len(key))), key...), e.kind)
	for _, n := range [...]uint64{t.addText(e.text), uint64(e.offset), uint64(e.length)} {
		record = binary.AppendUvarint(record, n)
	}
	t.records.add(record)
	if t.scratch, t.count = record, t.count+1; t.records.size+t.texts.size+16*int64(t.count) > maxTableBytes {
		return fmt.Errorf("its references are %w of %d bytes in memory; write them as Parquet", zarr.ErrTooLarge, int64(maxTableBytes))
	}
	return nil
}

func (t *table) addText(text []byte) uint64 {
	hash := maphash.Bytes(t.seed, text)
	if position, ok := t.recent[hash]; ok {
		if known, _ := t.texts.get(position); bytes.Equal(known, text) {
			return position
		}
	}
	if len(t.recent) == recentTargets {
		clear(t.recent)
	}
	position := t.texts.add(text)
	t.recent[hash] = position
	return position
}

func cutKey(record []byte) (key, rest []byte) {
	n, used := binary.Uvarint(record)
	return record[used:][:n], record[used:][n:]
}

// eachKey visits the keys in the order in which they were added, each with the position of its record.
func (t *table) eachKey(visit func(key []byte, position uint64)) {
	for b, block := range t.records.blocks {
		for position := uint64(b) << 32; int(uint32(position)) < len(block); {
			record, next := t.records.get(position)
			key, _ := cutKey(record)
			visit(key, position)
			position = next
		}
	}
}

// finish ends the adding.
func (t *table) finish() {
	t.index, t.recent, t.scratch = make([]slot, 0, t.count), nil, nil
	t.eachKey(func(key []byte, position uint64) {
		t.index = append(t.index, slot{maphash.Bytes(t.seed, key), position})
	})
	slices.SortFunc(t.index, func(x, y slot) int {
		if x.hash != y.hash {
			return cmp.Compare(x.hash, y.hash)
		}
		return cmp.Compare(y.position, x.position)
	})
}

func (t *table) get(key string) (e entry, ok bool) {
	hash := maphash.String(t.seed, key)
	for i := sort.Search(len(t.index), func(i int) bool { return t.index[i].hash >= hash }); i < len(t.index) && t.index[i].hash == hash; i++ {
		record, _ := t.records.get(t.index[i].position)
		found, rest := cutKey(record)
		if string(found) != key {
			continue
		}
		e.kind, rest = rest[0], rest[1:]
		var numbers [3]uint64
		for n := range numbers {
			var used int
			numbers[n], used = binary.Uvarint(rest)
			rest = rest[used:]
		}
		e.text, _ = t.texts.get(numbers[0])
		e.offset, e.length = int64(numbers[1]), int64(numbers[2])
		return e, true
	}
	return e, false
}
