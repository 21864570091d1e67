package vec

// A Batch is some rows, as a vector of Len values for each column. It owns the vectors.
type Batch struct {
	Len     int
	Columns []Vector
}

// Release frees the columns. b may be nil.
func (b *Batch) Release() {
	if b != nil {
		ReleaseAll(b.Columns)
	}
}

// Bytes returns about how much memory b holds.
func (b *Batch) Bytes() (n int64) {
	for i := range b.Columns {
		n += b.Columns[i].Bytes()
	}
	return n
}

// ReleaseAll releases each of the vectors.
func ReleaseAll(vectors []Vector) {
	for i := range vectors {
		vectors[i].Release()
	}
}

// TextBytes is what a string is taken to cost before it has been read.
const TextBytes = 48

// Bytes returns about how much memory a value of kind k takes.
func (k Kind) Bytes() int64 {
	if k == Text {
		return TextBytes
	}
	return int64(k.Width())
}
