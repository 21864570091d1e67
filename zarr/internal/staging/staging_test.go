package staging

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fill(t *testing.T, dir, text string) {
	t.Helper()
	check(t, errors.Join(WriteFile(dir, "a", []byte(text)), WriteFile(dir, filepath.Join("b", "c"), []byte(text))))
}

// contents is the text of both files of fill.
func contents(dir string) string {
	a, _ := os.ReadFile(filepath.Join(dir, "a"))
	c, _ := os.ReadFile(filepath.Join(dir, "b", "c"))
	return string(a) + string(c)
}

func staged(t *testing.T, target, text string) *Stage {
	t.Helper()
	s, err := New(target)
	check(t, err)
	fill(t, s.Dir(), text)
	return s
}

func allow() error { return nil }

// faulty returns a disk whose steps fail where fails says so, and the count of its steps.
func faulty(canExchange bool, fails func(step int) bool) (disk, *int) {
	var mu sync.Mutex
	steps := new(int)
	step := func(do func() error) error {
		mu.Lock()
		defer mu.Unlock()
		if *steps++; fails(*steps) {
			return syscall.EIO
		}
		return do()
	}
	return disk{
		rename: func(from, to string) error { return step(func() error { return os.Rename(from, to) }) },
		exchange: func(from, to string) error {
			if !canExchange {
				return errNoExchange
			}
			return step(func() error { return exchange(from, to) })
		},
		removeAll: func(path string) error { return step(func() error { return os.RemoveAll(path) }) },
		sync:      func(string, bool) error { return step(allow) },
	}, steps
}

// A run that is killed leaves the same as one whose every further step fails.
func TestAFailureAtEachStepLosesNothing(t *testing.T) {
	for _, before := range []string{"", "old"} {
		for _, canExchange := range []bool{true, false} {
			for _, faults := range []int{1, 2, 1000} {
				for first, reached := 1, true; reached; first++ {
					name := fmt.Sprintf("over %q, exchange %t, %d faults from step %d", before, canExchange, faults, first)
					target := filepath.Join(t.TempDir(), "out")
					if before != "" {
						check(t, os.Mkdir(target, 0o777))
						fill(t, target, before)
					}
					s := staged(t, target, "new")
					var steps *int
					s.disk, steps = faulty(canExchange, func(step int) bool { return step >= first && step < first+faults })
					err := s.Publish(t.Context(), allow)
					_ = s.Close()
					reached = *steps >= first

					want := map[bool]string{true: "newnew", false: before + before}[err == nil]
					if got := contents(target); got != want && (faults == 1 || err == nil) {
						t.Errorf("%s: the target holds %q after %v", name, got, err)
					}
					check(t, Recover(target))
					if got := contents(target); got != want && got != "newnew" {
						t.Errorf("%s: the target holds %q after recovery from %v", name, got, err)
					}
					if left, _ := filepath.Glob(filepath.Join(filepath.Dir(target), ".*")); left != nil {
						t.Errorf("%s: recovery leaves %q", name, left)
					}
				}
			}
		}
	}
}

func TestRecoveryKeepsAnOldTargetWhosePlaceIsTaken(t *testing.T) {
	target := filepath.Join(t.TempDir(), "out")
	s := staged(t, target, "new")
	for dir, text := range map[string]string{s.old(): "old", target: "mine"} {
		check(t, os.Mkdir(dir, 0o777))
		fill(t, dir, text)
	}
	check(t, s.leave(nil))
	check(t, Recover(target))
	if got := contents(s.old()) + contents(target); got != "oldoldminemine" {
		t.Errorf("left are %q", got)
	}
}

func TestLiveRunsAreLeftAlone(t *testing.T) {
	target := filepath.Join(t.TempDir(), "out")
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			for range 50 {
				errRecover := Recover(target)
				s, err := New(target)
				if err == nil {
					err = errors.Join(WriteFile(s.Dir(), "a", []byte("a")), Recover(target))
					if contents(s.Dir()) != "a" {
						t.Error("a live run has lost a file")
					}
					err = errors.Join(err, s.Close())
				}
				if err := errors.Join(errRecover, err); err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
}

func TestAStageThatWasDeletedTakesNoMoreFiles(t *testing.T) {
	s := staged(t, filepath.Join(t.TempDir(), "out"), "new")
	check(t, os.RemoveAll(s.Dir()))
	for _, err := range []error{WriteFile(s.Dir(), filepath.Join("b", "d"), nil), s.Publish(t.Context(), allow)} {
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v", err)
		}
	}
	check(t, s.Close())
}
