package pages

import (
	"slices"
	"unsafe"
)

// A merger merges stretches in pairs, from one of its buffers to the other.
type merger[K Key] struct{ buffers [2][]Row[K] }

// merge returns the rows of all stretches in order. It overwrites the list.
func (m *merger[K]) merge(stretches [][]Row[K]) []Row[K] {
	total := 0
	for _, s := range stretches {
		total += len(s)
	}
	for pass := 0; len(stretches) > 1; pass++ {
		room := slices.Grow(Emptied(m.buffers[pass&1]), total)
		m.buffers[pass&1] = room[:total]
		for i := 0; i < len(stretches); i += 2 {
			var a, b []Row[K] = stretches[i], nil
			if i+1 < len(stretches) {
				b = stretches[i+1]
			}
			room = room[len(room) : len(room)+len(a)+len(b)]
			mergeTwo(room, a, b)
			stretches[i/2] = room
		}
		stretches = stretches[:(len(stretches)+1)/2]
	}
	return stretches[0]
}

// gallopRatio is how much longer one side must be for bisecting it to pay.
const gallopRatio = 16

// mergeTwo fills dst with a and b in order, and among equal keys a first.
func mergeTwo[K Key](dst, a, b []Row[K]) {
	for len(a) > 0 && len(b) > 0 {
		// Rows of one side that come before all of the other move in bulk.
		if a[0].Key <= b[0].Key {
			n := copy(dst, a[:Bisect(a, b[0].Key, true)])
			dst, a = dst[n:], a[n:]
		} else {
			n := copy(dst, b[:Bisect(b, a[0].Key, false)])
			dst, b = dst[n:], b[n:]
		}
		if n := min(len(a), len(b)); n*gallopRatio > max(len(a), len(b)) {
			dst, a, b = mergeEnds(dst, a, b, n)
		}
	}
	copy(dst[copy(dst, a):], b)
}

// mergeEnds moves the n least and the n greatest rows, where neither side has
// fewer than n, and returns what is left. It does not branch on keys, and its
// two ends give the processor two chains of work.
func mergeEnds[K Key](dst, a, b []Row[K], n int) (_, _, _ []Row[K]) {
	if codes, ok := any(dst).([]Row[uint64]); ok {
		i, p := mergeCodeEnds(codes, any(a).([]Row[uint64]), any(b).([]Row[uint64]), n)
		return dst[n : len(dst)-n], a[i:p], b[n-i : len(dst)-n-p]
	}
	i, j, p, q := 0, 0, len(a)-1, len(b)-1
	for range n {
		pair := [2]*Row[K]{&a[i], &b[j]}
		fromB := bit(pair[1].Key < pair[0].Key)
		dst[i+j] = *pair[fromB&1]
		i, j = i+1-fromB, j+fromB

		pair = [2]*Row[K]{&b[q], &a[p]}
		fromA := bit(pair[0].Key < pair[1].Key)
		dst[p+q+1] = *pair[fromA&1]
		p, q = p-fromA, q-1+fromA
	}
	return dst[n : len(dst)-n], a[i : p+1], b[j : q+1]
}

// mergeCodeEnds is mergeEnds for codes, and returns what is left of a. Checks
// of bounds would double its work, and no end can pass n rows in n steps.
func mergeCodeEnds(dst, a, b []Row[uint64], n int) (from, to int) {
	const size = int(unsafe.Sizeof(Row[uint64]{}))
	_, _, _ = a[n-1], b[n-1], dst[len(a)+len(b)-1]
	at := func(rows []Row[uint64], offset int) *Row[uint64] {
		return (*Row[uint64])(unsafe.Add(unsafe.Pointer(unsafe.SliceData(rows)), offset))
	}
	i, j, p, q := 0, 0, (len(a)-1)*size, (len(b)-1)*size
	for front, back := 0, p+q+size; front < n*size; front, back = front+size, back-size {
		x, y := *at(a, i), *at(b, j)
		step := bit(y.Key < x.Key) * size
		if y.Key < x.Key {
			x = y
		}
		*at(dst, front) = x
		i, j = i+size-step, j+step

		x, y = *at(a, p), *at(b, q)
		step = bit(y.Key < x.Key) * size
		if y.Key < x.Key {
			y = x
		}
		*at(dst, back) = y
		p, q = p-step, q-size+step
	}
	return i / size, (p + size) / size
}
