package pageindex

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

// panicFiles panics at any file of a segment.
type panicFiles struct{ Files }

func (f panicFiles) ReadRange(ctx context.Context, name string, offset, length int64) ([]byte, error) {
	if strings.HasPrefix(name, "seg-") {
		panic("broken")
	}
	return f.Files.ReadRange(ctx, name, offset, length)
}

func TestAPanicInFilesIsAnError(t *testing.T) {
	for _, dir := range []string{"testdata/v1-values", "testdata/v1-chunks"} {
		if _, err := ask(t.Context(), panicFiles{Dir(dir)}, Query{}); !strings.Contains(fmt.Sprint(err), "panic: broken") {
			t.Errorf("%s: got %v, want the panic", dir, err)
		}
	}
}
