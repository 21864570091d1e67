package kerchunk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

// Limits on a JSON file, once it is decompressed, and on one value in it.
const (
	maxFileBytes  = 8 << 30
	maxValueBytes = 256 << 20
)

// A scanner cuts a stream of JSON into the members of objects, and leaves their values as
// text. Package encoding/json would allocate for each, and refuses Python's bare NaN.
type scanner struct {
	src    io.Reader
	buf    []byte // what has been read, and is not consumed from at on
	at     int
	read   int64
	line   int // the line feeds that are no longer in buf
	srcErr error
}

// more reads on, and keeps what is not consumed.
func (s *scanner) more() bool {
	if s.srcErr != nil {
		return false
	}
	if s.at > 0 {
		s.line += bytes.Count(s.buf[:s.at], []byte{'\n'})
		s.buf, s.at = s.buf[:copy(s.buf, s.buf[s.at:])], 0
	}
	switch {
	case len(s.buf) > maxValueBytes:
		s.srcErr = fmt.Errorf("a value on line %d is %w of %d bytes", s.line+1, zarr.ErrTooLarge, maxValueBytes)
		return false
	case s.read > maxFileBytes:
		s.srcErr = fmt.Errorf("its text is %w of %d bytes", zarr.ErrTooLarge, int64(maxFileBytes))
		return false
	case len(s.buf) == cap(s.buf):
		s.buf = slices.Grow(s.buf, max(len(s.buf), 64<<10))
	}
	var n int
	n, s.srcErr = io.ReadAtLeast(s.src, s.buf[len(s.buf):cap(s.buf)], 1)
	s.buf, s.read = s.buf[:len(s.buf)+n], s.read+int64(n)
	return n > 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// peek returns the next byte that is not white space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.buf) || s.more(); s.at++ {
		if c := s.buf[s.at]; !isSpace(c) {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) expected(what string) error {
	if s.at < len(s.buf) {
		found, _ := utf8.DecodeRune(s.buf[s.at:])
		return fmt.Errorf("invalid JSON: line %d has %q where %s is expected", s.line+1+bytes.Count(s.buf[:s.at], []byte{'\n'}), found, what)
	}
	if !errors.Is(s.srcErr, io.EOF) {
		return s.srcErr
	}
	return fmt.Errorf("invalid JSON: it ends where %s is expected", what)
}

// end checks that nothing follows but the padding that some editors leave.
func (s *scanner) end() error {
	for (s.peek() == 0 || s.peek() == 0x1a) && s.at < len(s.buf) {
		s.at++
	}
	if s.at < len(s.buf) || !errors.Is(s.srcErr, io.EOF) {
		return s.expected("the end of the document")
	}
	return nil
}

// value consumes a value, and returns its text, which is valid until the next call.
// It finds only where the value ends: whoever needs it parses it.
func (s *scanner) value() ([]byte, error) {
	s.peek()
	n, depth, quoted := 0, 0, false
scan:
	for ; ; n++ {
		for s.at+n >= len(s.buf) {
			if !s.more() {
				s.at = len(s.buf)
				return nil, s.expected("the rest of a value")
			}
		}
		switch c := s.buf[s.at+n]; {
		case quoted && c == '\\':
			n++
		case c == '"':
			if quoted = !quoted; !quoted && depth == 0 {
				n++
				break scan
			}
		case quoted:
		case c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ']' || c == '}' || c == ',' || isSpace(c)):
			break scan
		case c == ']' || c == '}':
			if depth--; depth == 0 {
				n++
				break scan
			}
		}
	}
	if n == 0 {
		return nil, s.expected("a value")
	}
	s.at += n
	return s.buf[s.at-n : s.at], nil
}

// members consumes an object. Visit gets each name, which is valid during the call, and must consume its value.
func (s *scanner) members(visit func(name []byte) error) error {
	if !s.take('{') {
		return s.expected("an object")
	}
	var name []byte
	for first := true; !s.take('}'); first = false {
		if !first && !s.take(',') {
			return s.expected("a comma or a closing brace")
		}
		if s.peek() != '"' {
			return s.expected("a name in double quotes")
		}
		text, err := s.value()
		if err != nil {
			return err
		}
		if name, err = unquote(name[:0], text); err != nil {
			return err
		}
		if !s.take(':') {
			return s.expected("a colon")
		}
		if err := visit(name); err != nil {
			return err
		}
	}
	return nil
}

// unquote appends the string whose JSON is text. Kerchunk escapes every slash, so that is done without a parser.
func unquote(dst, text []byte) ([]byte, error) {
	start := len(dst)
	for i := 1; i < len(text)-1; i++ {
		if c := text[i]; c == '\\' && text[i+1] == '/' {
			continue
		} else if c == '\\' || c < ' ' || c >= utf8.RuneSelf {
			v, err := jsonx.Parse(text, refs.MaxDepth)
			return append(dst[:start], jsonx.String(v)...), err
		}
		dst = append(dst, text[i])
	}
	return dst, nil
}
