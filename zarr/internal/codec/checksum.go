package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"io"

	"github.com/zarrq/zarrq/internal/jsonx"
)

var errChecksum = errors.New("the checksum does not match")

var checksums = map[string]struct {
	sum      func([]byte) uint32
	location string // unless the configuration says otherwise
}{
	"crc32":      {crc32.ChecksumIEEE, "start"},
	"crc32c":     {crc32c, "end"},
	"adler32":    {adler32.Checksum, "start"},
	"fletcher32": {fletcher32, "end"},
}

// crc32c asks for its table each time, so that a program that needs none builds none.
func crc32c(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// fletcher32 is HDF5's: big-endian words, and sums in which 0xffff stays 0xffff.
func fletcher32(data []byte) uint32 {
	var low, high uint64
	fold := func(sum uint64) uint64 {
		if sum == 0 {
			return 0
		}
		return (sum-1)%0xffff + 1
	}
	for len(data) > 0 {
		block := data[:min(len(data), 1<<20)]
		data = data[len(block):]
		for ; len(block) >= 2; block = block[2:] {
			low += uint64(binary.BigEndian.Uint16(block))
			high += low
		}
		if len(block) == 1 {
			low += uint64(block[0]) << 8
			high += low
		}
		low, high = fold(low), fold(high)
	}
	return uint32(high<<16 | low)
}

func (b *builder) checksum(name string, config map[string]any) error {
	c := checksums[name]
	if v := config["location"]; v != nil {
		if c.location = jsonx.String(v); c.location != "start" && c.location != "end" {
			return fmt.Errorf("%s is not a location", jsonx.Show(v))
		}
	}
	return b.add(stage{name: name, params: c.location, strip: func(src []byte) ([]byte, error) {
		if len(src) < 4 {
			return nil, io.ErrUnexpectedEOF
		}
		data, stored := src[:len(src)-4], src[len(src)-4:]
		if c.location == "start" {
			data, stored = src[4:], src[:4]
		}
		if c.sum(data) != binary.LittleEndian.Uint32(stored) {
			return nil, errChecksum
		}
		return data, nil
	}}, Extent{b.size.Max + 4, b.size.Exact})
}
