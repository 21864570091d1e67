package kerchunk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/refs"
	"github.com/zarrq/zarrq/zarr/kerchunk/internal/jinja"
)

// A fileSet is a JSON file of references. A value is checked when it is needed, so a malformed one spares the others.
type fileSet struct {
	table     *table
	templates jinja.Names
	targets   *refs.Targets
	filled    func() map[string]bool // the arrays that have a chunk
}

// readFile reads a set, and adds its nodes to tree.
func readFile(ctx context.Context, folder zarr.Store, name string, targets *refs.Targets, tree *refs.Tree) (*fileSet, error) {
	set := &fileSet{table: newTable(), targets: targets}
	if err := withText(ctx, folder, name, func(text io.Reader) error { return set.parse(ctx, text) }); err != nil {
		return nil, err
	}
	return set, set.finish(ctx, tree)
}

func (f *fileSet) parse(ctx context.Context, text io.Reader) error {
	s := &scanner{src: text}
	if s.peek() != '{' {
		if err := s.expected("an object"); s.at < len(s.buf) || errors.Is(s.srcErr, io.EOF) {
			return fmt.Errorf("%w: %w", ErrNotReferences, err)
		}
		return s.srcErr
	}
	var target []byte
	add := func(key []byte) error {
		value, err := s.value()
		if err != nil {
			return err
		}
		e := entry{kind: kindJSON, text: value}
		if quoted, offset, length, ok := cutRange(value); ok {
			if target, err = unquote(target[:0], quoted); err == nil {
				e = entry{kindRange, target, offset, length}
			}
		}
		return f.table.add(key, e)
	}
	// In version 0 the references stand at the top, where version 1 has these fields.
	fields := map[string]any{}
	if err := s.members(func(name []byte) error {
		switch field := string(name); {
		case field == "refs" && s.peek() == '{':
			return s.members(add)
		case field == "version" || field == "templates" || field == "gen":
			value, err := s.value()
			if err != nil {
				return err
			}
			if fields[string(name)], err = jsonx.Parse(value, refs.MaxDepth); err != nil {
				return fmt.Errorf("in %q: %w", name, err)
			}
			return nil
		}
		return add(name)
	}); err != nil {
		return err
	}
	if err := s.end(); err != nil {
		return err
	}
	if version, ok := jsonx.Int(fields["version"]); fields["version"] != nil && (!ok || version != 0 && version != 1) {
		return fmt.Errorf("version %s of Kerchunk's format: %w", jsonx.Show(fields["version"]), errors.ErrUnsupported)
	}
	var err error
	if f.templates, err = parseTemplates(fields["templates"]); err != nil {
		return err
	}
	return f.generate(ctx, fields["gen"])
}

// cutRange reads the usual reference, ["target", offset, length], with no allocation. It leaves other spellings to a parser.
func cutRange(value []byte) (quoted []byte, offset, length int64, ok bool) {
	inner, ok := bytes.CutPrefix(value, []byte("["))
	inner = bytes.TrimSpace(inner)
	if !ok || len(inner) < 2 || inner[0] != '"' || inner[len(inner)-1] != ']' {
		return nil, 0, 0, false
	}
	end := 2 + bytes.IndexByte(inner[1:], '"')
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(inner[end:max(end, len(inner)-1)]), []byte(","))
	first, second, _ := bytes.Cut(rest, []byte(","))
	offset, length = digits(first), digits(second)
	return inner[:end], offset, length, ok && end > 1 && inner[end-2] != '\\' && offset >= 0 && length >= 0
}

// digits returns the number that text is, or -1.
func digits(text []byte) (n int64) {
	if text = bytes.TrimSpace(text); len(text) == 0 || len(text) > 18 {
		return -1
	}
	for _, c := range text {
		if c < '0' || c > '9' {
			return -1
		}
		n = 10*n + int64(c-'0')
	}
	return n
}

// finish adds the nodes to tree.
func (f *fileSet) finish(ctx context.Context, tree *refs.Tree) error {
	var keys []string
	f.table.finish()
	f.table.eachKey(func(key []byte, _ uint64) {
		if isMetadataKey(key) {
			keys = append(keys, string(key))
		}
	})
	if keys == nil {
		return fmt.Errorf("%w: none of its keys is that of Zarr metadata", ErrNotReferences)
	}
	format := 2
	for _, key := range keys {
		path, name := refs.Split(key)
		isArray := name == ".zarray"
		if name == "zarr.json" {
			// A fault in it is reported when the node is opened.
			ref, _, _ := f.find(ctx, key)
			meta, _ := jsonx.ParseObject(ref.Data, refs.MaxDepth)
			format, isArray = 3, meta["node_type"] == "array"
		}
		if err := cmp.Or(checkKey(key, path, name), tree.Add(path, name, isArray)); err != nil {
			return err
		}
	}
	tree.Finish(format)
	f.filled = sync.OnceValue(func() map[string]bool {
		filled := map[string]bool{}
		f.table.eachKey(func(key []byte, _ uint64) {
			if array, _, ok := tree.Array(string(key)); ok && !filled[array] && !isMetadataKey(key) {
				filled[strings.Clone(array)] = true
			}
		})
		return filled
	})
	return nil
}

func isMetadataKey(key []byte) bool { return isMetadata(string(key[bytes.LastIndexByte(key, '/')+1:])) }

func (f *fileSet) isEmpty(array string) bool { return !f.filled()[array] }

// checkKey refuses a key that starts with a slash, whose node would seem to be the root.
func checkKey(key, path, name string) error {
	if refs.Join(path, name) != key {
		return fmt.Errorf("the key %q is not a plain path within the store", key)
	}
	return nil
}

func (f *fileSet) find(_ context.Context, key string) (ref zarr.Reference, ok bool, err error) {
	e, ok := f.table.get(key)
	switch {
	case !ok:
	case e.kind == kindJSON:
		ref, err = f.parseValue(key, e.text)
	default:
		if ref, err = f.target(string(e.text), e.kind == kindRange); err == nil && e.kind != kindWhole {
			ref, err = refs.Range(ref, e.offset, e.length)
		}
	}
	return ref, ok, err
}

func (f *fileSet) parseValue(key string, text []byte) (zarr.Reference, error) {
	if _, name := refs.Split(key); text[0] == '{' && isMetadata(name) {
		return refs.Inline(text), nil
	}
	value, err := jsonx.Parse(text, refs.MaxDepth)
	if err != nil {
		return zarr.Reference{}, fmt.Errorf("its reference is malformed: %w", err)
	}
	if text, ok := value.(string); ok {
		return inline(text)
	}
	list := jsonx.List(value)
	if len(list) == 1 || len(list) == 3 {
		bounds, ok := jsonx.Ints(list[1:])
		if target, isText := list[0].(string); isText && ok {
			ref, err := f.target(target, true)
			if err != nil || len(list) == 1 {
				return ref, err
			}
			return refs.Range(ref, bounds[0], bounds[1])
		}
	}
	return zarr.Reference{}, errors.New("its reference is malformed: it is not text, [target] or [target, offset, length]")
}

// target returns the reference to all of a target. As in fsspec, a set with no templates has none in its targets.
func (f *fileSet) target(location string, isTemplate bool) (zarr.Reference, error) {
	if isTemplate && len(f.templates) > 0 && (strings.Contains(location, "{{") || strings.Contains(location, "{%")) {
		template, err := jinja.Parse(location)
		var text []byte
		if err == nil {
			text, err = template.Append(nil, f.templates)
		}
		if err != nil {
			return zarr.Reference{}, fmt.Errorf("the template in its reference: %w", err)
		}
		location = string(text)
	}
	return f.targets.Whole(location, refs.Checksum{})
}
