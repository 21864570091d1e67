package budget

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zarrq/zarrq/reader/internal/diag"
)

func TestConcurrentReservationsNeverPassTheLimit(t *testing.T) {
	b := New(1000)
	var granted atomic.Int64
	var group sync.WaitGroup
	for range 50 {
		group.Go(func() {
			if b.TryReserve(30) {
				granted.Add(1)
			}
		})
	}
	if group.Wait(); granted.Load() != 33 || b.Free() != 10 {
		t.Errorf("%d granted, and %d free", granted.Load(), b.Free())
	}
}

func TestRoomFollowsWhatIsFree(t *testing.T) {
	b := New(1600)
	b.Reserve(2000)
	if b.Free() != 0 || b.Room(Sort) != 0 || b.TryReserve(1) {
		t.Error("an overdrawn budget has room")
	}
	if b.Release(1200); b.Room(Sort) != 400 || b.Limit().Share(Sort) != 800 {
		t.Errorf("room for %d of %d", b.Room(Sort), b.Limit().Share(Sort))
	}
}

func TestARefusalReservesNothingAndNamesItsCause(t *testing.T) {
	b := New(1 << 20)
	err := b.Require(3<<20, "the rows", "ask for fewer")
	if !errors.Is(err, diag.ErrMemory) || !strings.Contains(err.Error(), "the rows would take 3 MiB") || b.Free() != 1<<20 {
		t.Errorf("%v, with %d free", err, b.Free())
	}
}
