package remote

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/byterange"
)

// A Range is what a server is asked for: Length bytes (all, if zero) from
// Offset, or if that is negative the last -Offset bytes.
type Range struct{ Offset, Length int64 }

// Header returns the value of the Range header, which is empty for everything.
func (r Range) Header() string {
	switch {
	case r == Range{}:
		return ""
	case r.Offset < 0:
		return "bytes=" + strconv.FormatInt(r.Offset, 10)
	case r.Length == 0:
		return "bytes=" + strconv.FormatInt(r.Offset, 10) + "-"
	}
	return "bytes=" + strconv.FormatInt(r.Offset, 10) + "-" + strconv.FormatInt(r.Offset+r.Length-1, 10)
}

// An Answer is the bytes that were asked for.
type Answer struct {
	Data []byte
	// Size is that of the whole value, or -1.
	Size int64
	// Header is from the response that held Data.
	Header http.Header
}

// worthAsking is the number of unwanted bytes that cost more than a round trip.
const worthAsking = 256 << 10

// Fetch makes one attempt at req. Send returns a response of status 2xx, or an
// error such as [Refusal]'s. It need not get the range that it is given: if the
// answer does not provably hold the wanted bytes, Fetch asks in another way.
func Fetch(req byterange.Request, send func(Range) (*http.Response, error)) (Answer, error) {
	ask := Range{req.Offset, req.Length}
	if req.Offset < 0 || req.Length > math.MaxInt64-req.Offset {
		ask.Length = 0
	}
	suffix := req.Offset < 0 // and not yet tried from its start
	for {
		plain := ask == Range{}
		resp, err := send(ask)
		if err != nil {
			// 416 seldom comes with a version, and may be about encoded bytes.
			e, ok := errors.AsType[*StatusError](err)
			if plain || !ok || e.Status != http.StatusRequestedRangeNotSatisfiable &&
				(ask.Offset >= 0 || e.Status != http.StatusBadRequest && e.Status != http.StatusNotImplemented) {
				return Answer{}, err
			}
			ask = Range{}
			continue
		}
		answer, usable, err := take(resp, req, suffix)
		finish(resp)
		switch {
		case err != nil:
			return Answer{}, err
		case usable:
			return answer, nil
		case suffix && answer.Size > 0:
			ask, suffix = Range{Offset: max(answer.Size+req.Offset, 0)}, false
		case !plain:
			ask = Range{}
		default:
			return Answer{}, fmt.Errorf("the server sent other bytes than those asked for (Content-Range %.60q)", resp.Header.Get("Content-Range"))
		}
	}
}

// finish reads a short body to its end, so that its connection is used again.
func finish(resp *http.Response) {
	if resp.ContentLength >= 0 && resp.ContentLength <= maxDrain {
		_, _ = io.Copy(io.Discard, resp.Body)
	}
	_ = resp.Body.Close()
}

// take reads the answer to req from resp, if it is there. If not, the Answer
// still has the value's size where resp tells it.
func take(resp *http.Response, req byterange.Request, suffix bool) (a Answer, usable bool, err error) {
	a = Answer{Size: -1, Header: resp.Header}
	encodings := Encodings(resp.Header)
	var first, end int64 // of the body within the value
	switch {
	case resp.StatusCode == http.StatusPartialContent,
		resp.StatusCode == http.StatusOK && resp.Header.Get("Content-Range") != "":
		var size int64
		first, end, size, usable = contentRange(resp.Header.Get("Content-Range"))
		if !usable || encodings != nil || resp.Uncompressed || resp.ContentLength >= 0 && resp.ContentLength != end-first {
			return a, false, nil
		}
		a.Size = size
	case resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusNonAuthoritativeInfo:
		return a, false, &StatusError{Status: resp.StatusCode}
	case encodings != nil || resp.ContentLength < 0:
		a.Data, a.Size, err = decode(resp.Body, encodings, req)
		return a, true, err
	default:
		a.Size, end = resp.ContentLength, resp.ContentLength
	}

	size := a.Size
	if size < 0 { // then only a range with two given ends can be recognised
		if req.Offset < 0 || req.Length == 0 || req.Length > end-req.Offset {
			return a, false, nil
		}
		size = end
	}
	start, n, err := req.Resolve(size)
	switch {
	case err != nil || n == 0:
		return a, true, err
	case start < first || start+n > end:
		return a, false, nil
	case suffix && start-first > worthAsking && resp.Header.Get("Accept-Ranges") == "bytes":
		return a, false, nil // Azure serves ranges, but none that counts from the end
	}
	if a.Data, err = req.ReadN(resp.Body, start-first, n); err != nil {
		return a, false, Passing(fmt.Errorf("reading the response: %w", err), 0)
	}
	if resp.ContentLength < 0 && start+n == end {
		if extra, _ := io.CopyN(io.Discard, resp.Body, 1); extra > 0 {
			return Answer{Size: -1}, false, nil // more than the range that it claims to be
		}
	}
	if n == a.Size && !sumMatches(resp.Header, a.Data) {
		return a, false, Passing(errors.New("the response fails its CRC32C checksum"), 0)
	}
	return a, true, nil
}

// contentRange parses "bytes first-last/size", where the size may be "*" (-1).
func contentRange(value string) (first, end, size int64, ok bool) {
	value, ok = strings.CutPrefix(value, "bytes ")
	span, total, _ := strings.Cut(value, "/")
	from, to, _ := strings.Cut(span, "-")
	number := func(text string) int64 {
		n, err := strconv.ParseUint(text, 10, 62)
		ok = ok && err == nil
		return int64(n)
	}
	first, end, size = number(from), number(to)+1, -1
	if total != "*" {
		size = number(total)
	}
	return first, end, size, ok && first < end && (size < 0 || end <= size)
}

func decode(body io.Reader, encodings []string, req byterange.Request) (data []byte, size int64, err error) {
	if body, err = decompress(body, encodings); err == nil {
		data, size, err = req.ReadUnsized(body)
	}
	if err != nil && !errors.Is(err, byterange.ErrTooLarge) && !errors.Is(err, errEncoding) {
		err = Passing(fmt.Errorf("reading the %s: %w", strings.Join(append(encodings, "response"), " "), err), 0)
	}
	return data, size, err
}

// sumMatches checks a whole value against Google Cloud Storage's checksum, if there is one.
func sumMatches(h http.Header, data []byte) bool {
	if stored := h.Get("X-Goog-Stored-Content-Encoding"); stored != "" && stored != "identity" {
		return true // the sum is of other bytes
	}
	for _, value := range h.Values("X-Goog-Hash") {
		for part := range strings.SplitSeq(value, ",") {
			text, ok := strings.CutPrefix(strings.TrimSpace(part), "crc32c=")
			if sum, err := base64.StdEncoding.DecodeString(text); ok && err == nil && len(sum) == 4 {
				return binary.BigEndian.Uint32(sum) == crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
			}
		}
	}
	return true
}
