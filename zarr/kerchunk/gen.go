package kerchunk

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/kerchunk/internal/jinja"
)

// maxGenerated is the most references that the field "gen" may stand for.
const maxGenerated = 10_000_000

// parseTemplates reads the field "templates". One that is malformed fails only what uses it.
func parseTemplates(field any) (jinja.Names, error) {
	if field != nil && jsonx.Object(field) == nil {
		return nil, errors.New(`"templates" is not an object`)
	}
	names := jinja.Names{}
	for name, v := range jsonx.Object(field) {
		if names[name] = valueOf(v); strings.Contains(jsonx.String(v), "{{") {
			names[name] = jinja.Function(jsonx.String(v))
		}
	}
	return names, nil
}

func valueOf(v any) jinja.Value {
	if text, ok := v.(string); ok {
		return jinja.Text(text)
	}
	// Python would print 1.0 with its fraction.
	if n, ok := jsonx.Int(v); ok && !strings.ContainsAny(jsonx.Text(v), ".eE") {
		return jinja.Int(n)
	}
	return jinja.Invalid(fmt.Errorf("the value %s is neither text nor a whole number", jsonx.Show(v)))
}

// A generator stands for one reference at each combination of its dimensions' values.
type generator struct {
	key, url, offset, length *jinja.Template // the last two are nil for whole files
	dimensions               []dimension
	count                    int64
}

// A dimension is a list of values, or else a range.
type dimension struct {
	name           string
	list           []jinja.Value
	start, step, n int64
}

// generate adds the references of the field "gen". It counts them all first.
func (f *fileSet) generate(ctx context.Context, field any) error {
	list, ok := field.([]any)
	if !ok && field != nil {
		return errors.New(`"gen" is not a list`)
	}
	generators := make([]generator, len(list))
	var total int64
	for i, v := range list {
		if err := generators[i].parse(jsonx.Object(v)); err != nil {
			return fmt.Errorf(`entry %d of "gen": %w`, i+1, err)
		}
		if total += generators[i].count; total > maxGenerated {
			return fmt.Errorf(`"gen" is %w of %d references`, zarr.ErrTooLarge, maxGenerated)
		}
	}
	for i := range generators {
		if err := generators[i].run(ctx, f.templates, f.table); err != nil {
			return fmt.Errorf(`entry %d of "gen": %w`, i+1, err)
		}
	}
	return nil
}

func (g *generator) parse(fields map[string]any) (err error) {
	dimensions := jsonx.Object(fields["dimensions"])
	if dimensions == nil || fields["key"] == nil || fields["url"] == nil || (fields["offset"] == nil) != (fields["length"] == nil) {
		return errors.New(`it needs "key", "url" and "dimensions", and both or neither of "offset" and "length"`)
	}
	for i, template := range []**jinja.Template{&g.key, &g.url, &g.offset, &g.length} {
		name := [...]string{"key", "url", "offset", "length"}[i]
		text, isText := fields[name].(string)
		if fields[name] == nil {
			continue
		} else if !isText {
			text = jsonx.Text(fields[name])
		}
		if *template, err = jinja.Parse(text); err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
	}
	if len(dimensions) > maxDimensions {
		return fmt.Errorf("it is %w of %d dimensions", zarr.ErrTooLarge, maxDimensions)
	}
	g.count = 1
	for _, name := range slices.Sorted(maps.Keys(dimensions)) {
		d, ok := parseDimension(dimensions[name])
		if !ok {
			return fmt.Errorf(`the dimension %q is neither a list nor a range with a "stop" and a "step" other than 0`, name)
		}
		d.name = name
		g.dimensions, g.count = append(g.dimensions, d), min(g.count*d.n, maxGenerated+1)
	}
	return nil
}

const maxDimensions = 32

func parseDimension(v any) (d dimension, ok bool) {
	if list, ok := v.([]any); ok {
		for _, item := range list {
			d.list = append(d.list, valueOf(item))
		}
		d.n = int64(len(list))
		return d, true
	}
	fields := map[string]any{"start": "0", "step": "1"}
	maps.Copy(fields, jsonx.Object(v))
	numbers, ok := jsonx.Ints([]any{fields["start"], fields["stop"], fields["step"]})
	if !ok || numbers[2] == 0 {
		return d, false
	}
	d.start, d.step = numbers[0], numbers[2]
	span := new(big.Int).Sub(big.NewInt(numbers[1]), big.NewInt(d.start))
	if step := big.NewInt(d.step); span.Sign() == step.Sign() {
		span.Sub(span, big.NewInt(int64(step.Sign()))).Quo(span, step)
		if d.n = maxGenerated + 1; span.Cmp(big.NewInt(maxGenerated)) < 0 {
			d.n = span.Int64() + 1
		}
	}
	return d, true
}

func (g *generator) run(ctx context.Context, templates jinja.Names, t *table) (err error) {
	own := jinja.Names{}
	var key []byte
	e := entry{kind: kindWhole}
	for i := range g.count {
		if i%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		for _, d := range slices.Backward(g.dimensions) {
			if own[d.name] = jinja.Int(d.start + i%d.n*d.step); d.list != nil {
				own[d.name] = d.list[i%d.n]
			}
			i /= d.n
		}
		if key, err = g.key.Append(key[:0], own, templates); err != nil {
			return fmt.Errorf(`"key": %w`, err)
		}
		if e.text, err = g.url.Append(e.text[:0], own, templates); err == nil && g.offset != nil {
			e.kind = kindRendered
			if e.offset, err = g.offset.Int(own, templates); err == nil {
				e.length, err = g.length.Int(own, templates)
			}
		}
		if err != nil {
			return fmt.Errorf("key %q: %w", key, err)
		}
		if err := t.add(key, e); err != nil {
			return err
		}
	}
	return nil
}
