package zarrtest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

var zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))
})

func (l *layout) compress(data []byte) ([]byte, error) {
	switch l.Codec {
	case "zstd":
		encoder, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		return encoder.EncodeAll(data, nil), nil
	case "gzip":
		var out bytes.Buffer
		w, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
		if err != nil {
			return nil, err
		}
		_, err = w.Write(data)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	case "blosc":
		return bloscFrame(data, l.itemSize(), cmp.Or(l.BlockSize, 256<<10))
	}
	return data, nil
}

const (
	bloscHeader   = 16
	bloscShuffled = 1 << 0
	bloscVerbatim = 1 << 1
	bloscUnsplit  = 1 << 4
	bloscLZ4      = 1 << 5
)

// bloscFrame makes the choices that C Blosc makes: blocks of 128 items or more
// are split by byte, and what does not shrink is stored as it is.
func bloscFrame(data []byte, itemSize, blockSize int) ([]byte, error) {
	blockSize = max(min(blockSize, len(data))/itemSize, 1) * itemSize
	blocks := (len(data) + blockSize - 1) / blockSize
	flags := byte(bloscLZ4 | bloscShuffled)
	if blockSize/itemSize < 128 {
		flags |= bloscUnsplit
	}
	frame := make([]byte, bloscHeader+4*blocks, bloscHeader+4*blocks+len(data))
	shuffled, packed := make([]byte, blockSize), make([]byte, lz4.CompressBlockBound(blockSize))
	for b := range blocks {
		le.PutUint32(frame[bloscHeader+4*b:], uint32(len(frame)))
		block := data[b*blockSize : min((b+1)*blockSize, len(data))]
		items := len(block) / itemSize
		for k := range itemSize {
			for i := range items {
				shuffled[k*items+i] = block[i*itemSize+k]
			}
		}
		streamSize := len(block)
		if flags&bloscUnsplit == 0 && len(block) == blockSize {
			streamSize = items
		}
		for at := 0; at < len(block); at += streamSize {
			stream := shuffled[at : at+streamSize]
			n, err := lz4.CompressBlock(stream, packed, nil)
			if err != nil {
				return nil, err
			}
			if n > 0 && n < len(stream) {
				stream = packed[:n]
			}
			frame = append(le.AppendUint32(frame, uint32(len(stream))), stream...)
		}
	}
	if len(frame) > bloscHeader+len(data) {
		frame, flags = append(frame[:bloscHeader], data...), flags|bloscVerbatim
	}
	copy(frame, []byte{2, 1, flags, byte(itemSize)})
	le.PutUint32(frame[4:], uint32(len(data)))
	le.PutUint32(frame[8:], uint32(blockSize))
	le.PutUint32(frame[12:], uint32(len(frame)))
	return frame, nil
}
