package cli

import (
	"strings"
	"sync"
	"testing"
)

func TestByteSize(t *testing.T) {
	for text, want := range map[string]ByteSize{
		"512MiB": 512 << 20, "64m": 64 << 20, "1.5 GiB": 3 << 29, "2GB": 2e9, "4096": 4096,
		"": 0, "0": 0, "-1G": 0, "MiB": 0, "1XB": 0, "1.2.3G": 0, "99999999T": 0,
	} {
		var got ByteSize
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d, %v; want %d", text, got, err, want)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestProgressIsDrawnOnATerminalAndErased(t *testing.T) {
	var screen strings.Builder
	drawn := make(chan struct{})
	signal := sync.OnceFunc(func() { close(drawn) })
	c := NewConsole("zarrq", nil, nil, writerFunc(func(p []byte) (int, error) {
		if strings.Contains(string(p), "3/8") {
			signal()
		}
		return screen.Write(p)
	}))
	count := func() (done, total int64) { return 3, 8 }
	if c.StartProgress("reading", count); c.progress != nil {
		t.Fatal("a bar is drawn into a file")
	}
	c.ErrTerminal = true
	c.StartProgress("reading", count)
	<-drawn
	c.Say("done")
	parts := strings.Split(screen.String(), "\r")
	if n := len(parts); parts[n-1] != "done\n" || strings.TrimSpace(parts[n-2]) != "" {
		t.Errorf("the screen got %q", screen.String())
	}
}
