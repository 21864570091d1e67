package names

import (
	"errors"
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	known := []string{"latitude", "Wind", "WIND", "time", "time", "sea ice", "x"}
	for name, want := range map[string]string{"Wind": "Wind", "TIME": "time", "X": "x"} {
		if got, err := Resolve(name, known); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for name, want := range map[string]string{
		"wind": "ambiguous", "latitud": "did you mean latitude?", "lat": "did you mean latitude?", "tmie": "did you mean time?",
		"valid_time": "did you mean time?", "sea_ice": `did you mean "sea ice"?`, "y": "the columns are latitude, Wind",
	} {
		if _, err := Resolve(name, known); !errors.Is(err, ErrUnknown) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}
