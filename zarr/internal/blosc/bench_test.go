package blosc_test

import (
	"archive/zip"
	"encoding/binary"
	"io/fs"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	pierrec "github.com/pierrec/lz4/v4"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/blosc"
	"github.com/zarrq/zarrq/zarr/internal/lz4"
	"github.com/zarrq/zarrq/zarr/internal/zstdx"
)

func codecCheck(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

// codecFrame returns a float32 field as C Blosc stored it, and its bytes.
func codecFrame(b *testing.B, name string) (frame, plain []byte) {
	archive, err := zip.OpenReader("testdata/frames.zip")
	codecCheck(b, err)
	defer archive.Close()
	names, err := fs.Glob(archive, "field-"+name+"-*")
	if err != nil || len(names) != 1 {
		b.Fatalf("frames of %s: %v, %v", name, names, err)
	}
	frame, err = fs.ReadFile(archive, names[0])
	codecCheck(b, err)
	n, err := blosc.DecodedSize(frame)
	codecCheck(b, err)
	plain = pool.Get(n + zstdx.Slack)[:n]
	codecCheck(b, blosc.Decode(plain, frame))
	return frame, plain
}

func codecShuffled(plain []byte) []byte {
	shuffled := make([]byte, len(plain))
	for i, x := range plain {
		shuffled[i%4*len(plain)/4+i/4] = x
	}
	return shuffled
}

// codecRun times f, which gives n bytes.
func codecRun(b *testing.B, name string, n int, f func() error) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(n))
		b.ReportAllocs()
		for b.Loop() {
			codecCheck(b, f())
		}
	})
}

func BenchmarkCodecBlosc(b *testing.B) {
	for _, name := range []string{"blosclz-byte", "lz4-byte", "lz4-bit", "zlib-byte", "zstd-byte"} {
		frame, plain := codecFrame(b, name)
		codecRun(b, name, len(plain), func() error { return blosc.Decode(plain, frame) })
	}

	// numcodecs has no Snappy, so this frame is put together here, as one unsplit block.
	_, plain := codecFrame(b, "lz4-byte")
	stream := snappy.Encode(nil, codecShuffled(plain))
	frame := []byte{2, 1, 2<<5 | 1<<4 | 1, 4}
	for _, field := range []int{len(plain), len(plain), 24 + len(stream), 20, len(stream)} {
		frame = binary.LittleEndian.AppendUint32(frame, uint32(field))
	}
	frame = append(frame, stream...)
	codecRun(b, "snappy-byte", len(plain), func() error { return blosc.Decode(plain, frame) })
}

// BenchmarkCodecBloscCells reads single cells of an LZ4 frame, as a time series does.
func BenchmarkCodecBloscCells(b *testing.B) {
	stored, plain := codecFrame(b, "lz4-byte")
	read := func(from, to, step int) func() error {
		var frame blosc.Frame
		var cursor blosc.Cursor
		return func() error {
			defer cursor.Release()
			err := frame.Parse(stored)
			for at := from; at < to && err == nil; at += step {
				err = cursor.Read(&frame, plain[:4], at, to)
			}
			return err
		}
	}
	codecRun(b, "early", 0, read(len(plain)/8, len(plain)/8+4, 4))
	codecRun(b, "last", 0, read(len(plain)-4, len(plain), 4))
	codecRun(b, "every-8th", 0, read(0, len(plain), 32))
}

// BenchmarkCodecLZ4 compares block decoders on a shuffled field.
func BenchmarkCodecLZ4(b *testing.B) {
	_, plain := codecFrame(b, "lz4-byte")
	block := make([]byte, pierrec.CompressBlockBound(len(plain)))
	n, err := pierrec.CompressBlockHC(codecShuffled(plain), block, pierrec.Level1, nil, nil)
	codecCheck(b, err)
	codecRun(b, "zarrq", len(plain), func() error { return lz4.Decode(plain, block[:n]) })
	codecRun(b, "pierrec", len(plain), func() error {
		_, err := pierrec.UncompressBlock(block[:n], plain)
		return err
	})
}

// BenchmarkCodecZstd compares decoders on a field that was not shuffled, which is what Zarr v3 stores by default.
func BenchmarkCodecZstd(b *testing.B) {
	_, plain := codecFrame(b, "lz4-byte")
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithEncoderLevel(zstd.SpeedBetterCompression))
	codecCheck(b, err)
	frame := encoder.EncodeAll(plain, nil)
	codecRun(b, "zarrq", len(plain), func() error {
		_, err := zstdx.DecodeSlack(plain, frame)
		return err
	})
	codecRun(b, "zarrq-no-slack", len(plain), func() error {
		_, err := zstdx.Decode(plain, frame)
		return err
	})
	library, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false))
	codecCheck(b, err)
	defer library.Close()
	codecRun(b, "klauspost", len(plain), func() error {
		_, err := library.DecodeAll(frame, plain[:0])
		return err
	})
}
