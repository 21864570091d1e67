package dtype

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf8"
)

// AppendText appends what a stored, little-endian cell of text or bytes reads as.
// Text is valid UTF-8, and at most twice as long as the cell.
func (t Type) AppendText(dst, cell []byte) ([]byte, error) {
	switch t.Kind {
	case Chars:
		if cell = bytes.TrimRight(cell, "\x00"); !utf8.Valid(cell) {
			for _, latin1 := range cell {
				dst = utf8.AppendRune(dst, rune(latin1))
			}
			return dst, nil
		}
	case Runes:
		for len(cell) >= 4 && binary.LittleEndian.Uint32(cell[len(cell)-4:]) == 0 {
			cell = cell[:len(cell)-4]
		}
		for ; len(cell) >= 4; cell = cell[4:] {
			r := binary.LittleEndian.Uint32(cell)
			if r > utf8.MaxRune {
				return nil, fmt.Errorf("text holds %#x, which is no Unicode character", r)
			}
			dst = utf8.AppendRune(dst, rune(r))
		}
		return dst, nil
	case VarText:
		if !utf8.Valid(cell) {
			return nil, errors.New("text is not valid UTF-8")
		}
	default:
	}
	return append(dst, cell...), nil
}
