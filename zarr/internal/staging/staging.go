// Package staging builds a folder beside its target, and puts it in place only when it is complete.
//
// Each run has a hidden work folder beside the target, which holds:
//
//	lock   locked for as long as the run lives
//	new    the folder being built or, after an exchange, the one that it replaced
//	old    the target, moved aside where the system cannot exchange two folders
//	trash  what is being deleted
//
// Whenever a run dies, these tell the next what to do: old goes back to the
// target if new is still there, and everything else is deleted.
package staging

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// A Stage is one run's work folder. Its methods are not for concurrent use.
type Stage struct {
	target, work string
	lock         *flock.Flock
	disk         disk
}

// New makes a stage for target, which is a path from [Resolve].
func New(target string) (*Stage, error) {
	// Another run may clear a work folder away in the moment before it is locked.
	for attempt := 0; ; attempt++ {
		work, err := os.MkdirTemp(filepath.Dir(target), workPrefix(target))
		if err != nil {
			return nil, err
		}
		s := stageAt(target, work)
		// Where there are no locks, no other run gets this one either.
		if locked, err := s.tryLock(); !locked && err == nil && attempt < 100 {
			continue
		}
		if err := os.Mkdir(s.Dir(), 0o777); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		return s, nil
	}
}

// Recover clears up after dead runs for target. It fails only if it cannot put back a target that one moved aside.
func Recover(target string) error {
	entries, _ := os.ReadDir(filepath.Dir(target)) // a folder may take new entries and not show them
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), workPrefix(target)) {
			continue
		}
		s := stageAt(target, filepath.Join(filepath.Dir(target), entry.Name()))
		if locked, _ := s.tryLock(); locked {
			if err := s.Close(); err != nil && s.holdsTarget() && !exists(target) {
				return err
			}
		}
	}
	return nil
}

// workPrefix has a hash of the target's name, which may leave no room for more.
func workPrefix(target string) string {
	sum := sha256.Sum256([]byte(filepath.Base(target)))
	return fmt.Sprintf(".zarrq-%x-", sum[:8])
}

func stageAt(target, work string) *Stage {
	return &Stage{target: target, work: work, lock: flock.New(filepath.Join(work, "lock")), disk: osDisk}
}

// tryLock reports whether s now has the lock. It is no error if another run has it, or has removed it.
func (s *Stage) tryLock() (bool, error) {
	if locked, err := s.lock.TryLock(); !locked {
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return false, err
	}
	held, errHeld := s.lock.Stat()
	named, errNamed := os.Stat(s.lock.Path())
	if errHeld != nil || errNamed != nil || !os.SameFile(held, named) {
		return false, s.lock.Close()
	}
	return true, nil
}

// Dir returns the folder to fill.
func (s *Stage) Dir() string { return filepath.Join(s.work, "new") }

func (s *Stage) old() string { return filepath.Join(s.work, "old") }

// holdsTarget reports whether the target was moved aside, and nothing of ours took its place.
func (s *Stage) holdsTarget() bool { return exists(s.old()) && exists(s.Dir()) }

// exists says yes when in doubt.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Publish syncs the folder and moves it to the target. If something is there,
// it is replaced unless mayReplace returns an error. After a failure, and
// [Stage.Close], the target is as it was.
func (s *Stage) Publish(ctx context.Context, mayReplace func() error) error {
	if err := s.syncAll(ctx); err != nil {
		return err
	}
	move := s.disk.rename
	if info, err := os.Lstat(s.target); err == nil {
		if err := mayReplace(); err != nil {
			return err
		}
		_ = os.Chmod(s.Dir(), info.Mode()) // what was private stays so; some file systems have no modes
		move = s.disk.exchange
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	err := move(s.Dir(), s.target)
	if errors.Is(err, errNoExchange) {
		move = s.disk.rename
		if err = move(s.target, s.old()); err == nil {
			err = move(s.Dir(), s.target)
		}
	}
	if err != nil {
		return err
	}
	// What was replaced must not be deleted until the change is sure to last.
	if err := s.disk.sync(filepath.Dir(s.target), true); err != nil {
		if undoErr := move(s.target, s.Dir()); undoErr != nil {
			return s.leave(fmt.Errorf("the new folder is in place, but may not survive a power cut: %w", err))
		}
		return err
	}
	return nil
}

// Close puts back a target that was moved aside and not replaced, and deletes
// the work folder. What it fails to do is left to [Recover]. A second call does nothing.
func (s *Stage) Close() error {
	if s.lock == nil {
		return nil
	}
	if s.holdsTarget() {
		if err := s.disk.rename(s.old(), s.target); err != nil {
			return s.leave(fmt.Errorf("what was at %s is now at %s, and cannot be moved back: %w", s.target, s.old(), err))
		}
	}
	// The rename makes a run fail whose lock went unseen, as from another machine, rather than publish a part.
	trash := filepath.Join(s.work, "trash")
	if exists(s.Dir()) {
		if err := s.disk.rename(s.Dir(), trash); err != nil {
			trash = s.Dir() // a full disk may refuse even a rename
		}
	}
	if err := errors.Join(s.disk.removeAll(trash), s.disk.removeAll(s.old())); err != nil {
		return s.leave(err)
	}
	lock := s.lock.Path()
	held := os.Remove(lock) != nil // Windows removes no open file
	err := s.leave(nil)
	if held {
		_ = os.Remove(lock)
	}
	_ = os.Remove(s.work) // another run may be at it
	return err
}

// leave gives up the lock, and returns err.
func (s *Stage) leave(err error) error {
	lock := s.lock
	s.lock = nil
	return errors.Join(err, lock.Close())
}
