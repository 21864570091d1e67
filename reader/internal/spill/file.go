// Package spill keeps what does not fit in memory in temporary files, and sorts rows through them.
package spill

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// A File is a private temporary file of batches. It is safe for concurrent use, except for Close.
//
// A batch is stored as its size in bytes, its rows and its columns, as 64-bit numbers. Each column is then its
// kind, whether it has nulls, its bitmap if so, and its values. Text is all the lengths and then all the bytes.
type File struct {
	dir    string
	file   *os.File
	linked bool // the system would not remove the name of an open file

	mu   sync.Mutex
	out  *bufio.Writer
	size int64
}

const (
	headerBytes = 24
	bufferBytes = 32 << 10
)

// Create returns an empty file in dir, or in os.TempDir if dir is "".
// Where the system allows it the file has no name, so it is gone however the process ends.
func Create(dir string) (*File, error) {
	f := &File{dir: cmp.Or(dir, os.TempDir())}
	file, err := os.CreateTemp(f.dir, "zarrq-spill-")
	if err != nil {
		return nil, f.failed("create", err)
	}
	f.file, f.out, f.linked = file, bufio.NewWriterSize(file, bufferBytes), os.Remove(file.Name()) != nil
	return f, nil
}

// failed names the folder in place of the file, which nobody could find.
func (f *File) failed(verb string, err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	return fmt.Errorf("the query does not fit in memory, and cannot %s a temporary file in %s: %w", verb, f.dir, err)
}

// Size returns the offset at which the next batch will be stored.
func (f *File) Size() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.size
}

// Append stores a copy of the batch, and returns its offset. A failed write may be reported by a later call.
func (f *File) Append(batch *vec.Batch) (at int64, err error) {
	buf := pool.Get(headerBytes + 2*len(batch.Columns) + int(batch.Bytes()))
	defer pool.Put(buf)
	record := Encode(buf[:0], batch)
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, err := f.out.Write(record); err != nil {
		return 0, f.failed("write", err)
	}
	at, f.size = f.size, f.size+int64(len(record))
	return at, nil
}

// Read returns the batch at an offset, from vec.Scratch, and the offset of the one after it.
func (f *File) Read(at int64) (batch *vec.Batch, next int64, err error) {
	f.mu.Lock()
	err = f.out.Flush()
	f.mu.Unlock()
	if err != nil {
		return nil, 0, f.failed("write", err)
	}
	var size [8]byte
	if _, err := f.file.ReadAt(size[:], at); err != nil {
		return nil, 0, f.failed("read", err)
	}
	record := pool.Get(int(binary.NativeEndian.Uint64(size[:])))
	defer pool.Put(record)
	if _, err := f.file.ReadAt(record, at); err != nil {
		return nil, 0, f.failed("read", err)
	}
	return Decode(record), at + int64(len(record)), nil
}

// Close removes the file. It may be called again, and on nil.
func (f *File) Close() {
	if f == nil {
		return
	}
	_ = f.file.Close() // nothing in it is wanted any more
	if f.linked {
		f.linked = os.Remove(f.file.Name()) != nil
	}
}

// Encode appends a batch as a file stores it.
func Encode(dst []byte, batch *vec.Batch) []byte {
	start := len(dst)
	for _, n := range [...]int{0, batch.Len, len(batch.Columns)} {
		dst = binary.NativeEndian.AppendUint64(dst, uint64(n))
	}
	for i := range batch.Columns {
		v := &batch.Columns[i]
		if v.Valid == nil {
			dst = append(dst, byte(v.Kind), 0)
		} else {
			dst = append(append(dst, byte(v.Kind), 1), v.Valid[:(v.Len+7)/8]...)
		}
		dst = append(dst, v.Data[:v.Len*v.Kind.Width()]...)
		for _, s := range v.Text {
			dst = binary.NativeEndian.AppendUint64(dst, uint64(len(s)))
		}
		for _, s := range v.Text {
			dst = append(dst, s...)
		}
	}
	binary.NativeEndian.PutUint64(dst[start:], uint64(len(dst)-start))
	return dst
}

// Decode returns a copy, from vec.Scratch, of the batch that this process has encoded at the start of src.
func Decode(src []byte) *vec.Batch {
	number := func(b []byte, i int) int { return int(binary.NativeEndian.Uint64(b[8*i:])) }
	batch := &vec.Batch{Len: number(src, 1), Columns: make([]vec.Vector, number(src, 2))}
	src = src[headerBytes:]
	for i := range batch.Columns {
		v, hasNulls := &batch.Columns[i], src[1] != 0
		*v, src = vec.New(vec.Scratch, vec.Kind(src[0]), batch.Len), src[2:]
		if hasNulls {
			v.Valid = v.NewBitmap()
			src = src[copy(v.Valid[:(v.Len+7)/8], src):]
		}
		src = src[copy(v.Data, src):]
		lengths, size := src, 0
		for row := range v.Text {
			size += number(lengths, row)
		}
		src = src[8*len(v.Text):]
		text := string(src[:size])
		src = src[size:]
		for row := range v.Text {
			n := number(lengths, row)
			v.Text[row], text = text[:n], text[n:]
		}
	}
	return batch
}
