package blosc

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
)

type fixture struct {
	name  string
	frame []byte
}

// fixtures returns the frames that C Blosc wrote whose names start with prefix.
func fixtures(tb testing.TB, prefix string) (all []fixture) {
	tb.Helper()
	archive, err := zip.OpenReader("testdata/frames.zip")
	if err != nil {
		tb.Fatal(err)
	}
	defer archive.Close()
	for _, file := range archive.File {
		if strings.HasPrefix(file.Name, prefix) {
			frame, err := fs.ReadFile(archive, file.Name)
			if err != nil {
				tb.Fatal(err)
			}
			all = append(all, fixture{file.Name, frame})
		}
	}
	if len(all) == 0 {
		tb.Fatalf("no frame named %s...", prefix)
	}
	return all
}

func parsed(tb testing.TB, prefix []byte) *Frame {
	tb.Helper()
	f := new(Frame)
	if err := f.Parse(prefix); err != nil {
		tb.Fatal(err)
	}
	return f
}

func decoded(tb testing.TB, frame []byte) []byte {
	tb.Helper()
	plain := make([]byte, parsed(tb, frame).DecodedSize())
	if err := Decode(plain, frame); err != nil {
		tb.Fatal(err)
	}
	return plain
}

// reordered stores a frame's blocks in a random order, as C Blosc's threads do.
func reordered(tb testing.TB, r *rand.Rand, frame []byte) []byte {
	tb.Helper()
	f := parsed(tb, frame)
	if f.blocks == 0 {
		return frame
	}
	out := slices.Clone(frame[:f.indexSize()])
	for _, i := range r.Perm(f.blocks) {
		binary.LittleEndian.PutUint32(out[HeaderSize+4*i:], uint32(len(out)))
		from, to := f.Span(i*f.blockSize, i*f.blockSize+1)
		out = append(out, frame[from:to]...)
	}
	return out
}

// asSnappy recompresses each stream of a frame with Snappy, which numcodecs is built without.
func asSnappy(tb testing.TB, frame []byte) []byte {
	tb.Helper()
	le, f := binary.LittleEndian, parsed(tb, frame)
	if f.blocks == 0 {
		return frame
	}
	out := slices.Clone(frame[:f.indexSize()])
	out[2] = out[2]&31 | byte(compressorSnappy)<<5
	for i := range f.blocks {
		le.PutUint32(out[HeaderSize+4*i:], uint32(len(out)))
		var c Cursor
		if err := c.locate(f, i); err != nil {
			tb.Fatal(err)
		}
		for _, stream := range c.stored[:c.streams] {
			plain := bytes.Clone(stream)
			if n := (c.end - c.start) / c.streams; n != len(stream) {
				plain = make([]byte, n)
				if err := f.compressor.decode(plain, stream); err != nil {
					tb.Fatal(err)
				}
			}
			if stream = snappy.Encode(nil, plain); len(stream) >= len(plain) {
				stream = plain
			}
			out = append(le.AppendUint32(out, uint32(len(stream))), stream...)
		}
	}
	le.PutUint32(out[12:], uint32(len(out)))
	return out
}
