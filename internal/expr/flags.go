package expr

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// hasFlag returns the comparisons that has_flag stands for, by the CF attributes of its column.
func (b *binder) hasFlag(s *Node) (*Node, error) {
	column, meaning := s.Args()[0], s.Args()[1]
	v, err := b.operand(column)
	switch {
	case err != nil:
		return nil, err
	case v.origin == nil || !v.typ.isNumeric():
		return nil, s.ErrorAt(column, "has_flag expects a column of numbers that has the attribute flag_meanings, found %s", column.Brief())
	case meaning.Form != syntax.String:
		return nil, s.ErrorAt(meaning, "expected one of the column's flag_meanings in single quotes, found %s", meaning.Brief())
	}
	attrs := v.origin.Attrs
	meanings, masks, values := listOf(attrs["flag_meanings"]), listOf(attrs["flag_masks"]), listOf(attrs["flag_values"])
	switch {
	case len(meanings) == 0 || len(masks)+len(values) == 0:
		return nil, s.ErrorAt(column, "has_flag needs the attribute flag_meanings with flag_masks or flag_values, which %s lacks", column.Brief())
	case len(masks) > 0 && len(masks) != len(meanings) || len(values) > 0 && len(values) != len(meanings):
		return nil, s.ErrorAt(column, "%s has %d flag_meanings, but %d flag_masks and %d flag_values", column.Brief(), len(meanings), len(masks), len(values))
	case len(masks) > 0 && hasFloat(v):
		return nil, s.ErrorAt(column, "flag_masks need integers, but %s is of type %s", column.Brief(), v.typ.arrow)
	}
	name, err := names.Resolve(meaning.Text, meanings)
	if err != nil {
		return nil, s.ErrorAt(meaning, "%s is not one of the flag_meanings of %s: %s", meaning.Brief(), column.Brief(), lex.Clip(strings.Join(meanings, ", ")))
	}
	var tests []*Node
	for i := range meanings {
		if meanings[i] != name {
			continue
		}
		left, relation, right := column, syntax.Less|syntax.Greater, s.Derive(syntax.Number, 0, "0")
		if len(masks) > 0 {
			mask, err := flagNumber(s, masks[i], v.typ.kind)
			if err != nil {
				return nil, err
			}
			left = s.Derive(syntax.Arithmetic, 0, "&", column, mask)
		}
		if len(values) > 0 {
			if right, err = flagNumber(s, values[i], v.typ.kind); err != nil {
				return nil, err
			}
			relation = syntax.Equal
		}
		tests = append(tests, s.Derive(syntax.Compare, relation, "", left, right))
	}
	return syntax.Connect(syntax.Or, tests...), nil
}

// listOf returns the items of an attribute that is a list, one value, or text with spaces or commas between them.
func listOf(attr any) []string {
	switch attr := attr.(type) {
	case nil:
		return nil
	case string:
		return strings.FieldsFunc(attr, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	case float64:
		return []string{literal.FormatFloat(attr, 64)}
	case []any:
		var items []string
		for _, item := range attr {
			if text, ok := item.(string); ok && len(attr) > 1 {
				items = append(items, text)
			} else {
				items = append(items, listOf(item)...)
			}
		}
		return items
	}
	return []string{fmt.Sprint(attr)}
}

// flagNumber returns a mask or a value as a literal of the column's kind. NetCDF 3 has no unsigned
// types, so the attribute of a column of bytes may have -128 for 128, or the reverse.
func flagNumber(s *Node, text string, kind vec.Kind) (*Node, error) {
	n, ok := exact.Parse(text)
	if ok && kind.IsFloat() && isFinite(n.Float64()) {
		return s.Derive(syntax.Number, 0, literal.FormatFloat(n.Float64(), 64)), nil
	}
	signed, isInt := exact.As[int64](n)
	pattern, isUint := exact.As[uint64](n)
	if !ok || !isInt && !isUint {
		return nil, s.ErrorAt(s.Args()[0], "%s has %q among its flag_masks or flag_values: expected an integer", s.Args()[0].Brief(), lex.Clip(text))
	}
	spare := 64 - 8*kind.Width()
	switch unsigned := valueset.NewDomain(kind).IsUnsigned(); {
	case unsigned && !isUint && signed<<spare>>spare == signed:
		text = strconv.FormatUint(uint64(signed)<<spare>>spare, 10)
	case !unsigned && isUint && pattern<<spare>>spare == pattern:
		text = strconv.FormatInt(int64(pattern)<<spare>>spare, 10)
	case isInt:
		text = strconv.FormatInt(signed, 10)
	default:
		text = strconv.FormatUint(pattern, 10)
	}
	return s.Derive(syntax.Number, 0, text), nil
}
