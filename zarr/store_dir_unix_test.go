//go:build linux || darwin

package zarr_test

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/zarrq/zarrq/zarr"
)

func TestStoreFolderLinksAndPipes(t *testing.T) {
	storeBothWays(t, []string{"t/c/0/0"}, func(t *testing.T, dir string, store zarr.Store) {
		outside := storeFolder(t, "0")
		storeMust(t, errors.Join(
			os.Symlink(outside+"/0", dir+"/t/c/0/1"), os.Symlink(outside, dir+"/t/c/1"),
			os.Symlink("nowhere", dir+"/t/c/0/2"), os.Symlink("nowhere", dir+"/t/c/2"),
			os.Symlink("3", dir+"/t/c/0/3"), syscall.Mkfifo(dir+"/t/c/0/4", 0o666),
		))
		listed, err := storeList(t, store, "t")
		storeMust(t, err)
		for _, key := range []string{"t/c/0/1", "t/c/1/0"} {
			if info := storeWantValue(t, store, key, "0"); info != listed[key] {
				t.Errorf("%s: Get gave %v, List %v", key, info, listed[key])
			}
		}
		if err := storeGetError(t, store, "t/c/1/1"); !errors.Is(err, zarr.ErrNotFound) {
			t.Errorf("absent in a linked folder: %v", err)
		}
		for key, want := range map[string]string{
			"t/c/0/2": "broken symbolic link", "t/c/2/0": "t/c/2 is a broken symbolic link",
			"t/c/0/3": "symbolic links", "t/c/0/4": "not a regular file",
		} {
			storeWantFault(t, storeGetError(t, store, key), want)
			storeWantFault(t, storeStatError(t, store, key), want)
		}
		for _, key := range []string{"t/c/0/2", "t/c/0/3", "t/c/0/4"} {
			if info, ok := listed[key]; !ok || info.Version != "" {
				t.Errorf("%s should be listed with no version: %v, %t", key, info, ok)
			}
		}
		_, err = storeList(t, store, "t/c/2")
		storeWantFault(t, err, "broken symbolic link")

		storeMust(t, os.Symlink("..", dir+"/t/c/up"))
		_, err = storeList(t, store, "t")
		storeWantFault(t, err, "loop")
	})
}

func TestBrokenLinkToAMember(t *testing.T) {
	dir := t.TempDir()
	storeMust(t, errors.Join(
		os.WriteFile(dir+"/.zgroup", []byte(`{"zarr_format":2}`), 0o666),
		os.Symlink("nowhere", dir+"/lat"), os.Symlink("nowhere", dir+"/.#lock"), syscall.Mkfifo(dir+"/pipe", 0o666),
	))
	store, err := zarr.OpenStore(t.Context(), dir)
	storeMust(t, err)
	root, err := zarr.Open(t.Context(), store, "")
	storeMust(t, err)
	members, err := root.Group.Members(t.Context())
	storeMust(t, err)
	if len(members) != 1 || members[0].Name != "lat" {
		t.Fatalf("the members are %v, want only lat", members)
	}
	storeWantFault(t, members[0].Err, "lat is a broken symbolic link")
}

func TestStoreFolderPermissions(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may read everything")
	}
	storeBothWays(t, []string{"t/0", "u/0"}, func(t *testing.T, dir string, store zarr.Store) {
		storeMust(t, errors.Join(os.Chmod(dir+"/t/0", 0), os.Chmod(dir+"/u", 0)))
		t.Cleanup(func() { storeMust(t, os.Chmod(dir+"/u", 0o700)) })
		for _, key := range []string{"t/0", "u/0", "u/1"} {
			// ErrForbidden could be taken for "absent", on request.
			if err := storeGetError(t, store, key); !errors.Is(err, fs.ErrPermission) || errors.Is(err, zarr.ErrForbidden) {
				t.Errorf("%s: %v", key, err)
			}
		}
	})
}

func TestStoreFolderUnmounted(t *testing.T) {
	dir := storeFolder(t, "disk/t/0") + "/disk"
	store := storeOpen(t, dir)
	storeMust(t, errors.Join(os.Rename(dir, dir+".away"), os.Mkdir(dir, 0o777)))
	storeWantFault(t, storeGetError(t, store, "t/0"), "gone")
}

func TestStoreFolderVersions(t *testing.T) {
	storeBothWays(t, []string{"a/0", "b/0"}, func(t *testing.T, dir string, store zarr.Store) {
		old := time.Unix(1e9, 0)
		storeMust(t, errors.Join(os.Chtimes(dir+"/a/0", old, old), os.Chtimes(dir+"/b/0", old, old)))
		first := storeWantValue(t, store, "a/0", "a/0")

		storeMust(t, errors.Join(os.Rename(dir+"/a", dir+"/c"), os.Rename(dir+"/b", dir+"/a")))
		second := storeWantValue(t, store, "a/0", "b/0")
		if second.Version == first.Version {
			t.Error("a file of the same size and times took its place unnoticed")
		}

		// Rewrite in place and put the time back, until the clock has ticked.
		for tries := 0; storeWantValue(t, store, "a/0", "b/0").Version == second.Version; tries++ {
			if tries == 5000 {
				t.Fatal("the version ignores the change time")
			}
			time.Sleep(time.Millisecond)
			storeMust(t, errors.Join(os.WriteFile(dir+"/a/0", []byte("b/0"), 0o666), os.Chtimes(dir+"/a/0", old, old)))
		}
	})
}

func TestStoreFolderAllocations(t *testing.T) {
	store, buf := storeOpen(t, storeFolder(t, "t/c/0/0")), make([]byte, 64)
	req := zarr.Request{Alloc: func(n int) []byte { return buf[:n] }}
	const want = 3 // the version, and the path as a Go and as a C string
	got := testing.AllocsPerRun(100, func() {
		if obj, err := store.Get(t.Context(), "t/c/0/0", req); err != nil || &obj.Data[0] != &buf[0] {
			t.Fatalf("not read into the caller's buffer: %v", err)
		}
	})
	if got > want {
		t.Errorf("%v allocations, want %v", got, want)
	}
}
