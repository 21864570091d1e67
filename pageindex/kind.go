package pageindex

import (
	"fmt"
	"strings"
)

// A Kind says what the pages of an index are.
type Kind uint8

const (
	// Chunks makes each part a page, and keeps only its bounds and null count.
	Chunks Kind = iota
	// Values keeps every value with its part and id, sorted and cut into pages.
	Values
	// Tiles cuts each part into pages of neighbouring ids, and keeps the bounds and null count of each.
	Tiles
	// Bitmap has a page for each distinct value of each part, which is a Roaring bitmap of its ids.
	Bitmap
)

var kindNames = [...]string{Chunks: "chunks", Values: "values", Tiles: "tiles", Bitmap: "bitmap"}

// ParseKind returns the kind named "chunks", "values", "tiles" or "bitmap", in any letter case.
func ParseKind(name string) (Kind, error) {
	for k, known := range kindNames {
		if strings.EqualFold(name, known) {
			return Kind(k), nil
		}
	}
	return 0, fmt.Errorf("unknown index kind %q: want one of %s", name, strings.Join(kindNames[:], ", "))
}

// String returns the name that [ParseKind] takes.
func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return fmt.Sprintf("Kind(%d)", uint8(k))
}

// MarshalText returns the name of k, or an error if k is no kind.
func (k Kind) MarshalText() ([]byte, error) {
	if _, err := ParseKind(k.String()); err != nil {
		return nil, err
	}
	return []byte(k.String()), nil
}

// UnmarshalText sets k as [ParseKind] would.
func (k *Kind) UnmarshalText(text []byte) (err error) {
	*k, err = ParseKind(string(text))
	return err
}

// pagesInParts reports whether each part is cut into pages of its own.
func (k Kind) pagesInParts() bool { return k == Tiles || k == Bitmap }
