package settle

import (
	"testing"
	"time"
)

func TestLeft(t *testing.T) {
	whole, fine := time.Unix(100, 0), time.Unix(100, 1)
	for _, c := range []struct {
		changed, at time.Time
		want        time.Duration
	}{
		{time.Time{}, whole, 0},
		{whole, whole.Add(time.Second), time.Second},
		{fine, fine.Add(10 * time.Millisecond), 40 * time.Millisecond},
		{fine, fine.Add(time.Second), 0},
	} {
		if got := Left(c.changed, c.at); got != c.want {
			t.Errorf("Left(%v, %v) = %v, want %v", c.changed, c.at, got, c.want)
		}
	}
}
