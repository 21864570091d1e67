package place

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/zarrq/zarrq/internal/lex"
)

// The largest magnitudes of the coordinates of a region. Real files pass the pole by a rounding error.
const (
	MaxLatitude  = 90.001
	MaxLongitude = 540
)

// A Role says whether a coordinate is a latitude or a longitude.
type Role uint8

// The roles.
const (
	Other Role = iota
	Latitude
	Longitude
)

func (r Role) String() string { return [...]string{"coordinate", "latitude", "longitude"}[r] }

// Fold returns a name in the form in which names are compared.
func Fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// RoleOf returns the role that a name suggests.
func RoleOf(name string) Role {
	switch Fold(name) {
	case "lat", "latitude":
		return Latitude
	case "lon", "long", "lng", "longitude":
		return Longitude
	}
	return Other
}

// angle captures a compass point, a sign, degrees, minutes, seconds and a compass point.
var angle = regexp.MustCompile(strings.ReplaceAll(
	`^([NSEW]?) *([-+]?)#(?: *[°º˚](?: *# *['′’](?: *# *(?:["″”]|''))?)?)? *([NSEW]?)$`, "#", `(\d+(?:[.,]\d+)?)`))

// ParseDegrees reads a latitude or a longitude: 48.85, 48,85, 48.85 N or 48°51'N.
// An error completes a sentence that starts with the text.
func ParseDegrees(text string, role Role) (float64, error) {
	// Degrees have no thousands, so either mark is decimal.
	if n, _, _ := scanNumber(text); !n.IsNaN() && !strings.Contains(strings.TrimSpace(lex.Plain(text)), " ") && strings.Count(text, ".")+strings.Count(text, ",") < 2 {
		return n.Float64(), nil
	}
	m := angle.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(lex.Plain(text))))
	if m == nil || m[1] != "" && m[6] != "" {
		return 0, fmt.Errorf("is not a %s: expected degrees, such as -48.85 or 48.85 %s", role, [...]string{Latitude: "S", Longitude: "W"}[role])
	}
	compass, degrees := m[1]+m[6], 0.0
	for i, perDegree := range [...]float64{1, 60, 3600} {
		if n, _, _ := scanNumber(m[3+i]); m[3+i] != "" {
			if n.IsNaN() || i > 0 && n.Float64() > 60 {
				return 0, errors.New("has too many degrees, minutes or seconds")
			}
			degrees += n.Float64() / perDegree
		}
	}
	switch {
	case !strings.Contains([...]string{Latitude: "NS", Longitude: "EW"}[role], compass):
		return 0, fmt.Errorf("is not a %s: are the columns swapped?", role)
	case compass != "" && m[2] == "-":
		return 0, errors.New("is ambiguous: write a minus or a compass point, not both")
	case m[2] == "-" || compass == "S" || compass == "W":
		return -degrees, nil
	}
	return degrees, nil
}
