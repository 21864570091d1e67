package format

import (
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// appendFloat writes the fewest digits that read back as v at that bit size.
// A whole number keeps a ".0", so that readers which guess types see a float.
func appendFloat(dst []byte, v float64, bitSize int, quote string) []byte {
	var word string
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		word = "NaN"
	case math.IsInf(v, 1):
		word = "Infinity"
	case math.IsInf(v, -1):
		word = "-Infinity"
	case size != 0 && (size < 1e-5 || size >= 1e16):
		return strconv.AppendFloat(dst, v, 'e', -1, bitSize)
	case v == math.Trunc(v):
		return append(strconv.AppendFloat(dst, v, 'f', -1, bitSize), ".0"...)
	default:
		return strconv.AppendFloat(dst, v, 'f', -1, bitSize)
	}
	return append(append(append(dst, quote...), word...), quote...)
}

// appendTime writes an ISO 8601 time with no zone.
func appendTime(dst []byte, ticks int64, unit arrow.TimeUnit) []byte {
	tick := int64(unit.Multiplier())
	perSecond := int64(time.Second) / tick
	// Package time wraps round near the ends of int64, but the calendar repeats every 400 years.
	const cycle, far = 146_097 * 86_400, 1 << 62
	if perSecond == 1 && (ticks < -far || ticks > far) {
		t := time.Unix(ticks%cycle, 0).UTC()
		return t.AppendFormat(strconv.AppendInt(dst, int64(t.Year())+ticks/cycle*400, 10), "-01-02T15:04:05")
	}
	t := time.Unix(ticks/perSecond, ticks%perSecond*tick).UTC()
	return appendFraction(t.AppendFormat(dst, "2006-01-02T15:04:05"), uint64(t.Nanosecond()))
}

// appendDuration writes an ISO 8601 duration, whose days have 24 hours.
func appendDuration(dst []byte, ticks int64, unit arrow.TimeUnit) []byte {
	size := uint64(ticks)
	if ticks < 0 {
		dst, size = append(dst, '-'), -size
	}
	tick := uint64(unit.Multiplier())
	perSecond := uint64(time.Second) / tick
	seconds, nanos := size/perSecond, size%perSecond*tick

	dst = appendCount(append(dst, 'P'), seconds/86400, 'D')
	if size != 0 && seconds%86400 == 0 && nanos == 0 {
		return dst
	}
	dst = appendCount(append(dst, 'T'), seconds/3600%24, 'H')
	dst = appendCount(dst, seconds/60%60, 'M')
	if size != 0 && seconds%60 == 0 && nanos == 0 {
		return dst
	}
	return append(appendFraction(strconv.AppendUint(dst, seconds%60, 10), nanos), 'S')
}

func appendCount(dst []byte, n uint64, letter byte) []byte {
	if n == 0 {
		return dst
	}
	return append(strconv.AppendUint(dst, n, 10), letter)
}

// appendFraction writes a fraction of a second with 0, 3, 6 or 9 digits.
func appendFraction(dst []byte, nanos uint64) []byte {
	if nanos == 0 {
		return dst
	}
	// A leading 1 keeps the zeros, and then gives way to the point.
	digits, point := nanos+1e9, len(dst)
	for digits%1000 == 0 {
		digits /= 1000
	}
	dst = strconv.AppendUint(dst, digits, 10)
	dst[point] = '.'
	return dst
}

func appendHex(dst, b []byte) []byte {
	return hex.AppendEncode(append(dst, "0x"...), b)
}
