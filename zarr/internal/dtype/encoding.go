package dtype

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// An Encoding is a character set other than UTF-8.
type Encoding struct {
	from encoding.Encoding
	name string
	unit int // bytes in a code unit
}

// pythonNames has the names of Python's codecs, with no hyphens, that no registry spells alike.
var pythonNames = map[string]string{
	"latin": "latin1", "8859": "latin1", "cp932": "shift_jis", "mskanji": "shift_jis", "shiftjis": "shift_jis", "eucjp": "euc-jp",
	"ujis": "euc-jp", "iso2022jp": "iso-2022-jp", "cp936": "gbk", "euccn": "gbk", "cp949": "euc-kr", "uhc": "euc-kr", "euckr": "euc-kr",
	"cp950": "big5", "cp874": "windows-874", "macroman": "macintosh", "maccyrillic": "x-mac-cyrillic", "hz": "hz-gb-2312",
	"cp858": "ibm00858", "cp1140": "ibm01140", "latin7": "iso-8859-13", "latin9": "iso-8859-15",
}

// Where there is no byte order mark, Python takes the machine's order.
var wideEncodings = map[string]Encoding{
	"utf16":   {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16", 2},
	"utf16le": {unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF-16LE", 2},
	"utf16be": {unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "UTF-16BE", 2},
	"utf32":   {utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "UTF-32", 4},
	"utf32le": {utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "UTF-32LE", 4},
	"utf32be": {utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "UTF-32BE", 4},
	"utf8sig": {unicode.UTF8BOM, "UTF-8 with a mark", 1},
}

// ParseEncoding looks up a name of Python's, IANA's or HTML's. It returns nil for UTF-8 and ASCII.
func ParseEncoding(name string) (*Encoding, error) {
	hyphens := strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(name)))
	bare := strings.ReplaceAll(hyphens, "-", "")
	switch bare {
	case "", "utf8", "u8", "utf", "cp65001", "ascii", "usascii", "646":
		return nil, nil
	}
	if e, ok := wideEncodings[bare]; ok {
		return &e, nil
	}
	spellings := []string{pythonNames[bare], name, hyphens, bare, strings.Replace(bare, "iso8859", "iso-8859-", 1)}
	// HTML takes Latin-1 for Windows-1252, so IANA goes first.
	for _, lookUp := range []func(string) (encoding.Encoding, error){ianaindex.IANA.Encoding, htmlindex.Get} {
		for _, spelling := range spellings {
			from, _ := lookUp(spelling)
			if from == nil {
				continue
			}
			if standard, err := ianaindex.IANA.Name(from); err == nil && !strings.HasPrefix(standard, "UTF") {
				return &Encoding{from, standard, 1}, nil
			} else if spelling == "x-mac-cyrillic" {
				return &Encoding{from, spelling, 1}, nil
			}
		}
	}
	return nil, fmt.Errorf("text encoding %q: %w", name, errors.ErrUnsupported)
}

// String returns one name for all spellings. Signatures hold it.
func (e *Encoding) String() string { return e.name }

// AppendText appends as UTF-8 a cell that is padded with NUL. What the encoding does not define becomes U+FFFD.
func (e *Encoding) AppendText(dst, cell []byte) ([]byte, error) {
	n := len(bytes.TrimRight(cell, "\x00"))
	// The zero bytes of the last code unit are no padding.
	n = min((n+e.unit-1)/e.unit*e.unit, len(cell))
	dst, _, err := transform.Append(e.from.NewDecoder(), dst, cell[:n])
	return dst, err
}
