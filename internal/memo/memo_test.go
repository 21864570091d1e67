package memo

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestAValueIsLoadedOnce(t *testing.T) {
	table, loads := New[string, int](Unbounded), 0
	for range 3 {
		if v, err := table.Load(t.Context(), "k", func() (int, error) { loads++; return 7, nil }); v != 7 || err != nil || loads != 1 {
			t.Fatal(v, err, loads)
		}
	}
}

func TestAWaiterDoesNotInheritACancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := New[string, int](Unbounded)
		if _, mine := table.Claim("k"); !mine {
			t.Fatal("the first claim is refused")
		}
		got := make(chan int)
		go func() {
			v, _ := table.Load(t.Context(), "k", func() (int, error) { return 7, nil })
			got <- v
		}()
		synctest.Wait()
		table.Fulfil("k", 0, 0, context.Canceled)
		if v := <-got; v != 7 {
			t.Errorf("got %d", v)
		}
	})
}

func TestWhatDoesNotFitReachesItsWaitersAndIsForgotten(t *testing.T) {
	table := New[string, int](1000)
	p, _ := table.Claim("k")
	table.Fulfil("k", 7, 2000, nil)
	v, err := p.Wait(t.Context())
	again, mine := table.Claim("k")
	if v != 7 || err != nil || !mine || again.IsDone() {
		t.Error(v, err, mine)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := again.Wait(ctx); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
