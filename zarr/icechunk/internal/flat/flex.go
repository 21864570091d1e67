package flat

// The types of FlexBuffers that are read.
const (
	flexString = 5
	flexMap    = 9
)

// A Flex is a value in a FlexBuffer. One that is not of the type asked for reads as empty.
type Flex struct {
	r *Reader
	// It stands at a position, in size bytes.
	at, size int64
	// packed has its type, and in the last two bits the size of the numbers that it leads to.
	packed uint64
}

// Flex returns the root of a buffer that is a FlexBuffer.
func (r *Reader) Flex() Flex {
	end := int64(len(r.Buffer))
	size := int64(r.uint(end-1, 1))
	return Flex{r, end - 2 - size, size, r.uint(end-2, 1)}
}

// back returns where the offset of size bytes at a position leads.
func (r *Reader) back(at, size int64) int64 {
	offset := r.uint(at, size)
	if offset > uint64(at) {
		r.Err = ErrDamaged
		return 0
	}
	return at - int64(offset)
}

// open returns where the elements of a value start, how many there are, and the size of its numbers.
func (f Flex) open(kind uint64) (start, n, size int64) {
	if f.packed>>2 != kind {
		return 0, 0, 0
	}
	start, size = f.r.back(f.at, f.size), 1<<(f.packed&3)
	n = int64(f.r.uint(start-size, size))
	return start, int64(len(f.r.bytes(start, n))), size
}

// String returns the value, if it is a string.
func (f Flex) String() string {
	start, n, _ := f.open(flexString)
	return view(f.r.bytes(start, n))
}

// Len returns the number of a map's entries.
func (f Flex) Len() int {
	_, n, _ := f.open(flexMap)
	return int(n)
}

// Value returns the value of one of a map's entries.
func (f Flex) Value(i int) Flex {
	start, n, size := f.open(flexMap)
	return Flex{f.r, start + int64(i)*size, size, f.r.uint(start+n*size+int64(i), 1)}
}

// Get returns the value of a key in a map. It looks at no more than the first limit entries.
func (f Flex) Get(key string, limit int) Flex {
	if start, n, size := f.open(flexMap); n > 0 {
		keys, keySize := f.r.back(start-3*size, size), int64(f.r.uint(start-2*size, size))
		for i := int64(0); i < min(n, int64(limit)) && f.r.Err == nil; i++ {
			at := f.r.back(keys+i*keySize, keySize)
			name := f.r.bytes(at, min(int64(len(key))+1, int64(len(f.r.Buffer))-at))
			if len(name) > len(key) && name[len(key)] == 0 && string(name[:len(key)]) == key {
				return f.Value(int(i))
			}
		}
	}
	return Flex{r: f.r}
}
