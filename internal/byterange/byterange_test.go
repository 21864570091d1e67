package byterange

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"
)

func TestStreamsAgreeWithResolve(t *testing.T) {
	for size := range int64(12) {
		value := []byte("abcdefghijkl")[:size]
		for offset := int64(-14); offset < 14; offset++ {
			for _, length := range []int64{0, 1, 2, 5, 13, math.MaxInt64} {
				for _, limit := range []int64{0, 3} {
					req := Request{Offset: offset, Length: length, Limit: limit}
					start, n, want := req.Resolve(size)
					for _, src := range []io.Reader{bytes.NewReader(value), iotest.OneByteReader(bytes.NewReader(value))} {
						data, seen, err := req.ReadUnsized(src)
						if (err == nil) != (want == nil) || err == nil && (seen != size || !bytes.Equal(data, value[start:start+n])) {
							t.Fatalf("%+v of %q: got %q of %d, %v", req, value, data, seen, err)
						}
					}
				}
			}
		}
	}
}

func TestAClaimedSizeIsNotAllocated(t *testing.T) {
	if _, err := (Request{}).ReadN(strings.NewReader("short"), 0, 1<<50); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Error(err)
	}
}
