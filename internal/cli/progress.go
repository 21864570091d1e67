package cli

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

const (
	// progressDelay keeps the bar away from work that ends soon.
	progressDelay = 500 * time.Millisecond
	progressTick  = 100 * time.Millisecond
)

// A progress is a goroutine that draws a bar.
type progress struct{ stop, stopped chan struct{} }

// StartProgress shows a bar, on a terminal and after a while, until
// StopProgress. It calls count from another goroutine. A total of 0 is unknown.
func (c *Console) StartProgress(title string, count func() (done, total int64)) {
	c.StopProgress()
	if c.ErrTerminal {
		c.progress = &progress{stop: make(chan struct{}), stopped: make(chan struct{})}
		go c.progress.draw(c.Stderr, title, count)
	}
}

// StopProgress erases the bar, if there is one.
func (c *Console) StopProgress() {
	if c.progress != nil {
		close(c.progress.stop)
		<-c.progress.stopped
		c.progress = nil
	}
}

func (p *progress) draw(w io.Writer, title string, count func() (done, total int64)) {
	defer close(p.stopped)
	var bar *progressbar.ProgressBar
	var shown int64 // the total that bar was made for
	erase := func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
	defer erase()
	for wait := progressDelay; ; wait = progressTick {
		select {
		case <-p.stop:
			return
		case <-time.After(wait):
		}
		done, total := count()
		if bar == nil || total != shown {
			erase()
			bar, shown = newBar(w, title, total), total
		}
		_ = bar.Set64(done)
	}
}

func newBar(w io.Writer, title string, total int64) *progressbar.ProgressBar {
	if total <= 0 {
		total = -1 // a spinner
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription(title),
		progressbar.OptionSetWidth(20),
		progressbar.OptionShowCount(),
		progressbar.OptionSetSpinnerChangeInterval(0), // no goroutine of its own
	)
}
