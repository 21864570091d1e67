package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// packBits adds the packbits of numcodecs: a count of padding bits, then bools from the high bit down.
func (b *builder) packBits(map[string]any) error {
	b.cell = dtype.Type{Kind: dtype.Uint, Size: 1}
	return b.add(stage{name: "packbits", decode: func(dst, src []byte) (int, error) {
		if len(src) < 2 || src[0] > 7 {
			return 0, errors.New("damaged header")
		}
		n := 8*(len(src)-1) - int(src[0])
		if n > len(dst) {
			return 0, io.ErrShortBuffer
		}
		for i, bits := range src[1 : 1+n/8] {
			// The product repeats the byte at steps of 9 bits, which brings each bit to the top of its own byte.
			binary.LittleEndian.PutUint64(dst[8*i:], uint64(bits)*0x8040201008040201>>7&0x0101010101010101)
		}
		for i := n &^ 7; i < n; i++ {
			dst[i] = src[1+i/8] >> (7 - i%8) & 1
		}
		return n, nil
	}}, Extent{1 + (b.size.Max+7)/8, b.size.Exact})
}

// packValues adds the packbits that is registered for v3. It keeps some bits of
// each number, and fills each byte from the low bit up.
func (b *builder) packValues(config map[string]any) error {
	t := b.cell
	switch {
	case !t.Numeric() || t.Unit != "":
		return fmt.Errorf("cells of type %s: %w", t.Name(), errors.ErrUnsupported)
	case b.serialized || !b.holdsCells():
		return errPlace
	}
	b.serialized = true
	size := t.Word()
	all := 8 * size
	if t.Kind == dtype.Bool {
		all = 1
	}
	bounds := [2]int{0, all - 1}
	for i, key := range []string{"first_bit", "last_bit"} {
		if v := config[key]; v != nil {
			n, ok := jsonx.Int(v)
			if !ok || n < int64(bounds[0]) || n >= int64(all) {
				return fmt.Errorf("%s %s does not suit %d bits", key, jsonx.Show(v), all)
			}
			bounds[i] = int(n)
		}
	}
	first, width := bounds[0], bounds[1]-bounds[0]+1
	var before, after int // bytes that count the padding bits
	switch v := config["padding_encoding"]; {
	case jsonx.String(v) == "first_byte":
		before = 1
	case jsonx.String(v) == "last_byte":
		after = 1
	case v != nil && jsonx.String(v) != "none":
		return fmt.Errorf("padding_encoding %s: %w", jsonx.Show(v), errors.ErrUnsupported)
	}
	decoded, used := b.size.Max, b.size.Max/size*width
	stored := Extent{before + (used+7)/8 + after, true}
	return b.add(stage{name: "packbits", params: fmt.Sprint(t, first, width, before, after), decode: func(dst, src []byte) (int, error) {
		if err := stored.check(len(src)); err != nil {
			return 0, err
		}
		if count := src[after*(len(src)-1)]; before+after > 0 && int(count) != -used&7 {
			return 0, fmt.Errorf("it counts %d bits of padding, where %d are expected", count, -used&7)
		}
		unpack(dst[:decoded], src[before:], size, first, width, t.Kind == dtype.Int)
		return decoded, nil
	}}, stored)
}

// unpack fills dst with numbers of size bytes, of which src holds width bits from the bit first.
func unpack(dst, src []byte, size, first, width int, signed bool) {
	for bit := 0; len(dst) > 0; bit, dst = bit+width, dst[size:] {
		window, skip := src[bit/8:], bit%8
		if len(window) < 9 {
			var end [9]byte
			copy(end[:], window)
			window = end[:]
		}
		v := (binary.LittleEndian.Uint64(window)>>skip | uint64(window[8])<<(64-skip)) << (64 - width)
		if signed {
			v = uint64(int64(v) >> (64 - width - first))
		} else {
			v >>= 64 - width - first
		}
		for i := range size {
			dst[i] = byte(v >> (8 * i))
		}
	}
}
