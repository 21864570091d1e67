package jsonx

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// decodeText returns a document as UTF-8 with no byte order mark. JSON starts
// with ASCII, so the zero bytes among the first four tell a wide encoding (RFC 4627).
func decodeText(data []byte) string {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var head [4]byte
	var from encoding.Encoding = charmap.Windows1252
	switch wide := copy(head[:], data) == len(head); {
	case wide && head[0]|head[1] == 0:
		from = utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case wide && head[2]|head[3] == 0 && (head[1] == 0 || head[0] == 0xff):
		from = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case wide && head[0] == 0:
		from = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case wide && (head[1] == 0 || head[0] >= 0xfe):
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case utf8.Valid(data):
		return string(data)
	}
	text, _ := from.NewDecoder().Bytes(data) // what is invalid becomes U+FFFD
	return string(text)
}
