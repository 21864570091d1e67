package pages

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

const (
	radixBits = 11 // more buckets than this overflow the first cache
	fewRows   = 24 // up to here insertion is faster than another pass
)

// A Sorter sorts rows by key, and keeps its scratch memory. The zero Sorter is ready.
type Sorter[K Key] struct{ scratch []Row[uint64] }

// Sort sorts rows by key. Equal keys whose refs ascend stay in that order.
// Codes take as much memory again, and strings none.
func (s *Sorter[K]) Sort(rows []Row[K]) {
	switch rows := any(rows).(type) {
	case []Row[uint64]:
		if len(s.scratch) < len(rows) {
			s.scratch = make([]Row[uint64], len(rows))
		}
		radixSort(rows, s.scratch[:len(rows)], false)
	case []Row[string]:
		slices.SortFunc(rows, func(a, b Row[string]) int {
			if order := strings.Compare(a.Key, b.Key); order != 0 {
				return order
			}
			return cmp.Compare(a.Ref, b.Ref)
		})
	}
}

// radixSort sorts rows stably, from the highest bits in which their keys
// differ. It leaves the result in rows or, if move, in other.
func radixSort(rows, other []Row[uint64], move bool) {
	if len(rows) <= fewRows {
		if move {
			insertionSort(other, rows)
		} else {
			insertionSort(rows, rows)
		}
		return
	}
	lo, hi, descents := rows[0].Key, rows[0].Key, 0
	for i := range rows {
		key := rows[i].Key
		descents += bit(key < hi)
		lo, hi = min(lo, key), max(hi, key)
	}
	if descents == 0 {
		if move {
			copy(other, rows)
		}
		return
	}
	digit := min(radixBits, bits.Len(uint(len(rows)))-1)
	shift := uint(max(0, bits.Len64(hi-lo)-digit)) & 63
	const mask = 1<<radixBits - 1
	var ends [1 << radixBits]uint32
	for i := range rows {
		ends[(rows[i].Key-lo)>>shift&mask]++
	}
	var sum, largest uint32
	buckets := ends[:(hi-lo)>>shift+1]
	for i, n := range buckets {
		buckets[i], sum, largest = sum, sum+n, max(largest, n)
	}
	for _, row := range rows {
		end := &ends[(row.Key-lo)>>shift&mask]
		other[*end] = row
		*end++
	}
	if largest <= fewRows || shift == 0 {
		// No row is far from its place, so one pass over all buckets does.
		if move {
			rows = other
		}
		insertionSort(rows, other)
		return
	}
	var start uint32
	for _, end := range buckets {
		if end > start {
			radixSort(other[start:end], rows[start:end], !move)
		}
		start = end
	}
}

// insertionSort puts the rows of src, which may be dst, into dst in order.
func insertionSort(dst, src []Row[uint64]) {
	dst = dst[:len(src)]
	for i, row := range src {
		for ; i > 0 && dst[i-1].Key > row.Key; i-- {
			dst[i] = dst[i-1]
		}
		dst[i] = row
	}
}

// Bisect returns how many of the sorted rows are below key or, with orEqual, not above it.
func Bisect[K Key](rows []Row[K], key K, orEqual bool) int {
	from, to := 0, len(rows)
	for from < to {
		if mid := int(uint(from+to) >> 1); rows[mid].Key < key || orEqual && rows[mid].Key == key {
			from = mid + 1
		} else {
			to = mid
		}
	}
	return from
}
