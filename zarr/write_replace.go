package zarr

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
)

// nodeFiles are the files that a group or an array may hold beside chunks. macOS adds the last to any folder that is shown.
var nodeFiles = []string{
	"zarr.json", ".zgroup", ".zarray", ".zattrs", ".zmetadata",
	".nczarr", ".nczgroup", ".nczarray", ".nczattr", ".nczattrs", ".DS_Store",
}

// checkOnlyZarr returns an error that wraps [ErrOtherFiles] unless all that is in a folder is part of a Zarr store.
func checkOnlyZarr(ctx context.Context, root string) error {
	if isNode, _ := nodeInFolder(ctx, root); !isNode {
		return fmt.Errorf("%w, and this folder has no Zarr metadata", ErrOtherFiles)
	}
	return checkNodeFolder(ctx, root, "", "", nil)
}

// checkNodeFolder checks root/dir. Within an array, chunkKey matches what follows the prefix in its keys.
func checkNodeFolder(ctx context.Context, root, dir, prefix string, chunkKey *regexp.Regexp) error {
	folder, isNode := filepath.Join(root, dir), false
	if chunkKey == nil {
		isNode, chunkKey = nodeInFolder(ctx, folder)
		prefix = dir
	}
	entries, err := os.ReadDir(folder)
	for i := 0; i < len(entries) && err == nil; i++ {
		entry := entries[i]
		key := path.Join(dir, entry.Name())
		isMetadata := slices.Contains(nodeFiles, entry.Name()) && (isNode || entry.Name() == ".DS_Store")
		isChunk := chunkKey != nil && chunkKey.MatchString(strings.TrimPrefix(key[len(prefix):], "/"))
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case entry.IsDir():
			err = checkNodeFolder(ctx, root, key, prefix, chunkKey)
		case !entry.Type().IsRegular() || !isMetadata && !isChunk:
			err = fmt.Errorf("%w, and this folder also holds %q", ErrOtherFiles, key)
		}
	}
	return err
}

// nodeInFolder reports whether a folder has the metadata of a group or an array. For an array it returns the form of its chunks' keys.
func nodeInFolder(ctx context.Context, folder string) (isNode bool, chunkKey *regexp.Regexp) {
	limits := newConfig(nil).limits
	for _, name := range [...]string{"zarr.json", ".zarray", ".zgroup"} {
		if info, err := os.Lstat(filepath.Join(folder, name)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		object, _ := newDirStore(folder, nil).Get(ctx, name, Request{Limit: limits.MetadataBytes})
		document, _ := jsonx.ParseObject(object.Data, limits.MetadataDepth)
		if document["zarr_format"] == nil { // unreadable, or another program's file
			continue
		}
		shape, isArray := document["shape"].([]any)
		switch {
		case !isArray || len(shape) > limits.Rank:
			return true, nil
		case len(shape) == 0:
			return true, regexp.MustCompile(`^[c0]$`)
		}
		return true, regexp.MustCompile(fmt.Sprintf(`^(c[./])?\d+([./]\d+){%d}$`, len(shape)-1))
	}
	return false, nil
}
