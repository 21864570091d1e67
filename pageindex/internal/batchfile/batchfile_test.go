package batchfile

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/benchtest"
)

// sample returns a file with two columns of bytes and one of numbers, much as a lookup has.
func sample(t testing.TB, rows int) []byte {
	text, numbers := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary), array.NewInt64Builder(memory.DefaultAllocator)
	for i := range rows {
		text.AppendString(fmt.Sprint("key", i))
		numbers.Append(int64(i))
	}
	keys := text.NewArray()
	file, err := Write([]string{"min", "max", "offset"}, []arrow.Array{keys, keys, numbers.NewArray()})
	if err != nil {
		t.Fatal(err)
	}
	return Aligned(file)
}

// readWithLibrary is Read in arrow-go, with no copy and with its checks of the buffers.
func readWithLibrary(file []byte) (arrow.RecordBatch, error) {
	r, err := ipc.NewMappedFileReader(file)
	if err != nil {
		return nil, err
	}
	batch, err := r.RecordBatchAt(0)
	if err != nil {
		return nil, err
	}
	return batch, array.ValidateRecordFull(batch)
}

func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{10, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			file := sample(b, rows)
			with := func(read func([]byte) (arrow.RecordBatch, error)) func() {
				return func() {
					if _, err := read(file); err != nil {
						b.Fatal(err)
					}
				}
			}
			benchtest.Compare(b, with(readWithLibrary), with(Read))
		})
	}
}

// A changed byte can make arrow-go panic, or ask for more memory than there is.
func TestDamageCostsLittleMemory(t *testing.T) {
	file := sample(t, 10)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	refused := 0
	for i := range file {
		damaged := slices.Clone(file)
		damaged[i] = 0x7f
		if _, err := Read(damaged); err != nil {
			refused++
		}
	}
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / uint64(len(file)); each > 16<<10 || refused == 0 {
		t.Errorf("%d bytes allocated for each damaged file, and %d refused", each, refused)
	}
}
