package zarr_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var writeFixtures = flag.Bool("write-fixtures", false, "add the arrays that are missing from testdata/signatures.txt")

// Users' indexes hold a hash of each signature, so a change to one would outdate them.
func TestSignaturesStayAsTheyAre(t *testing.T) {
	const file = "testdata/signatures.txt"
	data, err := os.ReadFile(file)
	noError(t, err)
	known := map[string]string{}
	for line := range strings.Lines(string(data)) {
		name, signature, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		known[name] = signature
	}
	for _, name := range fixtureNames("arrays/") {
		signature := openArray(t, fixtures()[name].store()).Signature()
		if _, ok := known[name]; !ok && *writeFixtures {
			data = fmt.Appendf(data, "%s\t%s\n", name, signature)
			noError(t, os.WriteFile(file, data, 0o644))
		} else {
			wantEqual(t, name, signature, known[name])
		}
	}
}
