package remote

import (
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Encodings returns the compressions in a response's Content-Encoding, in the order in which they were applied.
func Encodings(h http.Header) (encodings []string) {
	for _, line := range h.Values("Content-Encoding") {
		for name := range strings.SplitSeq(line, ",") {
			switch name = strings.ToLower(strings.TrimSpace(name)); name {
			case "", "identity":
			case "none", "binary", "utf-8", "aws-chunked": // left by uploaders
			default:
				encodings = append(encodings, name)
			}
		}
	}
	return encodings
}

// maxEncodings bounds the work on a small response, which each encoding may multiply by a thousand.
const maxEncodings = 3

var errEncoding = errors.New("is not supported")

// decompress undoes encodings. The error wraps errEncoding if it cannot.
func decompress(body io.Reader, encodings []string) (_ io.Reader, err error) {
	if len(encodings) > maxEncodings {
		return nil, fmt.Errorf("a Content-Encoding of more than %d compressions %w", maxEncodings, errEncoding)
	}
	for _, name := range slices.Backward(encodings) {
		switch name {
		case "gzip", "x-gzip":
			body, err = gzip.NewReader(body)
		case "deflate":
			body, err = zlib.NewReader(body)
		default:
			err = fmt.Errorf("the server's Content-Encoding %.40q %w", name, errEncoding)
		}
		if err != nil {
			return nil, err
		}
	}
	return body, nil
}
