package jsonx

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// decodeText returns a document as UTF-8 with no byte order mark. JSON starts
// with an ASCII character, so zero bytes tell a wide encoding that has no mark.
func decodeText(data []byte) string {
	var order binary.ByteOrder
	width := 2
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case len(data) < 4:
	case starts("\x00\x00"):
		order, width = binary.BigEndian, 4
	case data[2] == 0 && data[3] == 0 && (data[1] == 0 || starts("\xff\xfe")):
		order, width = binary.LittleEndian, 4
	case data[0] == 0 || starts("\xfe\xff"):
		order = binary.BigEndian
	case data[1] == 0 || starts("\xff\xfe"):
		order = binary.LittleEndian
	}
	if order == nil {
		return decodeNarrow(bytes.TrimPrefix(data, []byte("\ufeff")))
	}
	var text strings.Builder
	for ; len(data) >= width; data = data[width:] {
		r := rune(order.Uint16(data))
		if width == 4 {
			r = rune(order.Uint32(data))
		} else if len(data) >= 4 {
			if pair := utf16.DecodeRune(r, rune(order.Uint16(data[2:]))); pair != utf8.RuneError {
				r, data = pair, data[2:]
			}
		}
		text.WriteRune(r)
	}
	return strings.TrimPrefix(text.String(), "\ufeff")
}

// windows1252 is where that code page differs from Latin-1: bytes 0x80 to 0x9f.
var windows1252 = []rune("€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ")

// decodeNarrow takes bytes that are not UTF-8 for Windows-1252, which older
// editors save.
func decodeNarrow(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	var text strings.Builder
	for len(data) > 0 {
		r, n := utf8.DecodeRune(data)
		if r == utf8.RuneError && n == 1 {
			if r = rune(data[0]); r < 0xa0 {
				r = windows1252[r-0x80]
			}
		}
		text.WriteRune(r)
		data = data[n:]
	}
	return text.String()
}
