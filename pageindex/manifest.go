package pageindex

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

const (
	manifestFile = "pageindex.manifest"
	lockFile     = "pageindex.lock"

	lookupFile = "lookup.arrow"
	partsFile  = "parts.arrow"
	boundsFile = "bounds.arrow"
	pagesFile  = "pages.bin"

	segmentPrefix = "seg-"
	tempPrefix    = "tmp-"

	formatVersion = 2 // the newest
	maxManifest   = 256 << 20
)

type manifest struct {
	Indexes []indexEntry `json:"indexes"` // ascending by name
}

type indexEntry struct {
	Name     string         `json:"name"`
	Kind     Kind           `json:"kind"`
	PageSize int            `json:"page_size,omitempty"`
	Segments []segmentEntry `json:"segments"` // oldest first

	// foreign is the stored entry if its kind is unknown. Of its segments only the folders are then set.
	foreign json.RawMessage
}

// knownEntry is an indexEntry without its methods.
type knownEntry indexEntry

func (x indexEntry) MarshalJSON() ([]byte, error) {
	if x.foreign != nil {
		return x.foreign, nil
	}
	return json.Marshal(knownEntry(x))
}

func (x *indexEntry) UnmarshalJSON(data []byte) error {
	var common struct {
		Name, Kind string
		Segments   []struct{ Folder string }
	}
	if err := json.Unmarshal(data, &common); err != nil {
		return err
	}
	if _, err := ParseKind(common.Kind); err == nil || common.Kind == "" {
		return json.Unmarshal(data, (*knownEntry)(x))
	}
	*x = indexEntry{Name: common.Name, foreign: bytes.Clone(data)}
	for _, s := range common.Segments {
		x.Segments = append(x.Segments, segmentEntry{segmentFiles: segmentFiles{Folder: s.Folder}})
	}
	return nil
}

// version returns the oldest format that has every kind of m. A reader of
// format 1 takes any other kind for damage, and would write over the folder.
func (m manifest) version() int {
	for _, x := range m.Indexes {
		if x.foreign != nil || x.Kind.pagesInParts() {
			return 2
		}
	}
	return 1
}

type segmentEntry struct {
	segmentFiles
	Meta    []byte `json:"meta,omitempty"`
	Dropped []byte `json:"dropped,omitempty"` // a bit for each part, or empty
}

// segmentFiles is all that identifies the content of a segment.
type segmentFiles struct {
	Folder string  `json:"folder"`
	Lookup fileSum `json:"lookup"`
	Parts  fileSum `json:"parts"`
	Bounds fileSum `json:"bounds,omitzero"`
}

type fileSum struct {
	Size   int64  `json:"size"`
	CRC32C uint32 `json:"crc32c"`
}

// newName returns a name that has never been used, so that no cache anywhere holds a file of that name.
func newName(prefix string) string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // never fails
	return prefix + hex.EncodeToString(random[:])
}

// isOurs reports whether newName could have made name.
func isOurs(name, prefix string) bool {
	digits, ok := strings.CutPrefix(name, prefix)
	return ok && len(digits) == 16 && strings.Trim(digits, "0123456789abcdef") == ""
}

// seal puts before the rest of a manifest the part that every version keeps.
func seal(rest []byte) []byte {
	return append(fmt.Appendf(nil, "pageindex %08x ", checksum(rest)), rest...)
}

const sealSize = len("pageindex 00000000 ")

func (m manifest) encode() ([]byte, error) {
	body, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	data := seal(fmt.Appendf(nil, "%d\n%s\n", m.version(), body))
	if len(data) > maxManifest {
		return nil, fmt.Errorf("the manifest would take %d bytes, over the limit of %d", len(data), maxManifest)
	}
	return data, nil
}

func decodeManifest(data []byte) (m manifest, err error) {
	if len(data) < sealSize || !bytes.Equal(seal(data[sealSize:]), data) {
		return m, damaged("%s fails its checksum", manifestFile)
	}
	line, body, _ := bytes.Cut(data[sealSize:], []byte("\n"))
	switch version, _ := strconv.Atoi(string(line)); {
	case version > formatVersion:
		return m, fmt.Errorf("%w: version %d, and this program reads %d", ErrVersion, version, formatVersion)
	case version < 1:
		return m, damaged("%s has no format version", manifestFile)
	}
	if err := json.Unmarshal(body, &m); err != nil {
		return m, unreadable(manifestFile, err)
	}
	folders := map[string]bool{}
	for i, x := range m.Indexes {
		if i > 0 && x.Name <= m.Indexes[i-1].Name || len(x.Segments) == 0 && x.foreign == nil || x.PageSize < 0 || x.PageSize > maxPageSize {
			return m, damaged("%s: bad entry for %.40q", manifestFile, x.Name)
		}
		for _, s := range x.Segments {
			whole := isOurs(s.Folder, segmentPrefix) && s.Lookup.Size > 0 && s.Parts.Size > 0 && (x.Kind == Chunks || s.Bounds.Size > 0)
			if x.foreign == nil && (!whole || folders[s.Folder]) {
				return m, damaged("%s: bad entry for segment %.40q", manifestFile, s.Folder)
			}
			folders[s.Folder] = true
		}
	}
	return m, nil
}
