package codec

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/crc64"
	"io"

	"github.com/ulikunitz/xz/lzma"

	"github.com/zarrq/zarrq/internal/jsonx"
)

// The containers are read here, as package xz would allocate whatever
// dictionary a header asks for, and lacks the delta filter. No match can reach
// back farther than the output is long, so that is all the dictionary needed.

const (
	xzMagic      = "\xfd7zXZ\x00"
	xzHeaderSize = 12 // and the footer's

	filterDelta = 0x03
	filterLZMA2 = 0x21
	filterLZMA1 = 0x4000000000000001
)

var errXZ = errors.New("damaged xz container")

func dictionary(dst []byte) int { return min(max(len(dst), lzma.MinDictCap), 1<<31-1) }

func decodeLZMA(dst, src []byte) (int, error) {
	if bytes.HasPrefix(src, []byte(xzMagic)) {
		return decodeXZ(dst, src)
	}
	if len(src) < lzma.HeaderLen {
		return 0, io.ErrUnexpectedEOF
	}
	return decodeLZMA1(dst, src[lzma.HeaderLen:], src[0], binary.LittleEndian.Uint64(src[5:]))
}

func decodeLZMA1(dst, src []byte, properties byte, size uint64) (int, error) {
	header := binary.LittleEndian.AppendUint32([]byte{properties}, uint32(dictionary(dst)))
	stream := bytes.NewReader(append(binary.LittleEndian.AppendUint64(header, size), src...))
	r, err := lzma.NewReader(stream)
	if err != nil {
		return 0, unexpected(err)
	}
	n, err := drain(dst, r, make([]byte, 1))
	if err == nil && stream.Len() > 0 {
		return 0, errTrailing
	}
	return n, err
}

// decodeLZMA2 also returns what follows the stream.
func decodeLZMA2(dst, src []byte) (n int, rest []byte, err error) {
	// The reader takes a stream that stops between two packets for a whole one, so find the end first.
	end := 0
	for end < len(src) && src[end] != 0 {
		switch control := src[end]; {
		case control < 0x80 && end+3 <= len(src):
			end += 4 + int(binary.BigEndian.Uint16(src[end+1:]))
		case control >= 0x80 && end+5 <= len(src):
			end += 6 + int(binary.BigEndian.Uint16(src[end+3:]))
			if control >= 0xc0 {
				end++ // new properties
			}
		default:
			end = len(src)
		}
	}
	if end >= len(src) {
		return 0, nil, io.ErrUnexpectedEOF
	}
	r, err := lzma.Reader2Config{DictCap: dictionary(dst)}.NewReader2(bytes.NewReader(src[:end+1]))
	if err != nil {
		return 0, nil, err
	}
	n, err = drain(dst, r, make([]byte, 1))
	return n, src[end+1:], err
}

func undoDeltas(data []byte, distances []int) {
	for _, distance := range distances { // they commute
		for i := distance; i < len(data); i++ {
			data[i] += data[i-distance]
		}
	}
}

// decodeXZ decodes streams that follow each other, with zeros in fours between or after them.
func decodeXZ(dst, src []byte) (n int, err error) {
	for len(src) > 0 {
		if !bytes.HasPrefix(src, []byte(xzMagic)) {
			return 0, errTrailing
		}
		var got int
		if got, src, err = decodeXZStream(dst[n:], src); err != nil {
			return 0, err
		}
		n += got
		src = src[(len(src)-len(bytes.TrimLeft(src, "\x00")))&^3:]
	}
	return n, nil
}

// decodeXZStream also returns what follows the stream.
func decodeXZStream(dst, src []byte) (n int, rest []byte, err error) {
	if len(src) < 2*xzHeaderSize {
		return 0, nil, io.ErrUnexpectedEOF
	}
	if !endsInCRC(src[6:xzHeaderSize]) {
		return 0, nil, errXZ
	}
	check, blocks, rest := src[7], 0, src[xzHeaderSize:]
	for len(rest) > 0 && rest[0] != 0 { // a zero starts the index
		size := 4 * (int(rest[0]) + 1)
		if size > len(rest) || !endsInCRC(rest[:size]) {
			return 0, nil, errXZ
		}
		distances, err := xzFilters(rest[1 : size-4])
		if err != nil {
			return 0, nil, err
		}
		got, after, err := decodeLZMA2(dst[n:], rest[size:])
		if err != nil {
			return 0, nil, err
		}
		undoDeltas(dst[n:n+got], distances)
		sum, err := xzCheck(check, dst[n:n+got])
		if err != nil {
			return 0, nil, err
		}
		padding := (len(after) - len(rest)) & 3
		if !bytes.HasPrefix(after[min(padding, len(after)):], sum) || padding > len(after) {
			return 0, nil, errChecksum
		}
		n, blocks, rest = n+got, blocks+1, after[padding+len(sum):]
	}
	// The index has a zero, the number of blocks, two lengths for each, padding and a checksum.
	size := 1
	for range 1 + 2*blocks {
		_, used := binary.Uvarint(rest[min(size, len(rest)):])
		size += max(used, 1)
	}
	if size = (size+3)&^3 + 4; size+xzHeaderSize > len(rest) {
		return 0, nil, io.ErrUnexpectedEOF
	}
	footer := rest[size:][:xzHeaderSize]
	if !endsInCRC(rest[:size]) || int64(size) != 4*(int64(binary.LittleEndian.Uint32(footer[4:]))+1) ||
		!bytes.Equal(src[6:8], footer[8:10]) || string(footer[10:]) != "YZ" {
		return 0, nil, errXZ
	}
	return n, rest[size+xzHeaderSize:], nil
}

func endsInCRC(b []byte) bool {
	end := len(b) - 4
	return crc32.ChecksumIEEE(b[:end]) == binary.LittleEndian.Uint32(b[end:])
}

// xzFilters reads a block header, and returns the distances of its delta filters.
func xzFilters(header []byte) (distances []int, err error) {
	r := bytes.NewReader(header[1:])
	number := func() uint64 {
		n, failed := binary.ReadUvarint(r)
		if failed != nil {
			err = errXZ
		}
		return n
	}
	flags := header[0]
	for _, hasSize := range []byte{0x40, 0x80} {
		if flags&hasSize != 0 {
			number()
		}
	}
	for left := flags & 3; ; left-- {
		id, size := number(), number()
		property, failed := r.ReadByte()
		switch {
		case err != nil:
			return nil, err
		case id != filterDelta && id != filterLZMA2:
			return nil, fmt.Errorf("xz filter %#x: %w", id, errors.ErrUnsupported)
		case failed != nil || size != 1 || (id == filterLZMA2) != (left == 0):
			return nil, errXZ
		case left == 0:
			return distances, nil
		}
		distances = append(distances, int(property)+1)
	}
}

func xzCheck(kind byte, data []byte) ([]byte, error) {
	switch kind {
	case 0:
		return nil, nil
	case 1:
		return binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), nil
	case 4:
		return binary.LittleEndian.AppendUint64(nil, crc64.Checksum(data, crc64.MakeTable(crc64.ECMA))), nil
	case 10:
		sum := sha256.Sum256(data)
		return sum[:], nil
	}
	return nil, fmt.Errorf("xz check %d: %w", kind, errors.ErrUnsupported)
}

// configureLZMA sets up Python's raw format, whose filters only the metadata lists.
func configureLZMA(s *stage, config map[string]any) error {
	const formatRaw = 3
	if format, _ := jsonx.Int(config["format"]); format != formatRaw {
		return nil
	}
	var (
		distances  []int
		last       int64
		properties byte
	)
	for _, item := range jsonx.List(config["filters"]) {
		field := func(name string, standard int64) int64 {
			if n, ok := jsonx.Int(jsonx.Object(item)[name]); ok {
				return n
			}
			return standard
		}
		switch last = field("id", 0); {
		case last == filterDelta && field("dist", 1) >= 1 && field("dist", 1) <= 256:
			distances = append(distances, int(field("dist", 1)))
		case last == filterLZMA1:
			properties = byte((field("pb", 2)*5+field("lp", 0))*9 + field("lc", 3))
		case last != filterLZMA2:
			return fmt.Errorf("filter %s: %w", jsonx.Show(item), errors.ErrUnsupported)
		}
	}
	if last != filterLZMA1 && last != filterLZMA2 {
		return errors.New("the raw format needs filters that end in LZMA1 or LZMA2")
	}
	s.params = fmt.Sprint(last, properties, distances)
	s.decode = func(dst, src []byte) (n int, err error) {
		var rest []byte
		if last == filterLZMA1 {
			n, err = decodeLZMA1(dst, src, properties, 1<<64-1)
		} else if n, rest, err = decodeLZMA2(dst, src); err == nil && len(rest) > 0 {
			err = errTrailing
		}
		undoDeltas(dst[:n], distances)
		return n, err
	}
	return nil
}
