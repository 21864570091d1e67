package blosc

import (
	"errors"

	"github.com/zarrq/zarrq/zarr/internal/lz4"
)

var errBloscLZ = errors.New("blosclz: the stream is damaged or of the wrong size")

// farDistance is the 13-bit distance that announces 16 more bits, to be added to it.
const farDistance = 1<<13 - 1

// decodeBloscLZ decodes a stream of exactly len(dst) bytes.
//
// Each item starts with a control byte. If its top three bits are zero, the
// other five count the literals that follow, less one. Otherwise the three are a
// match's length less two, extended by further bytes when they are all set, and
// the five are the high bits of its distance less one, whose low byte comes next.
func decodeBloscLZ(dst, src []byte) error {
	in, out := 0, 0
	for in < len(src) {
		control := int(src[in])
		if in == 0 {
			control &= 31 // the first item is always literals, and its top bits are a marker
		}
		in++
		if control < 32 {
			n := control + 1
			switch {
			case len(src)-in >= 32 && len(dst)-out >= 32:
				lz4.Copy16(dst[out:], src[in:])
				lz4.Copy16(dst[out+16:], src[in+16:])
			case n > len(src)-in || n > len(dst)-out:
				return errBloscLZ
			default:
				copy(dst[out:], src[in:in+n])
			}
			in, out = in+n, out+n
			continue
		}

		n := control>>5 + 2
		for more := control>>5 == 7; more; in++ {
			if in >= len(src) || n > len(dst) {
				return errBloscLZ
			}
			n += int(src[in])
			more = src[in] == 255
		}
		if in >= len(src) {
			return errBloscLZ
		}
		distance := control&31<<8 | int(src[in])
		in++
		if distance == farDistance {
			if len(src)-in < 2 {
				return errBloscLZ
			}
			distance += int(src[in])<<8 | int(src[in+1])
			in += 2
		}
		distance++
		switch {
		case distance > out || n > len(dst)-out:
			return errBloscLZ
		case n <= 16 && distance >= n && len(dst)-out >= 16:
			lz4.Copy16(dst[out:], dst[out-distance:])
		default:
			lz4.Repeat(dst[out-distance:out+n], distance)
		}
		out += n
	}
	if out != len(dst) {
		return errBloscLZ
	}
	return nil
}
