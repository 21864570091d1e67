package coords

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/zarrq/zarrq/internal/exact"
)

// A class is a family of types whose values can be compared with each other.
type class uint8

const (
	numberClass class = iota
	textClass
	boolClass
)

func (c class) String() string { return [...]string{"numbers", "strings", "bools"}[c] }

// A key is a value to look up. Unlike an interface, it costs no allocation to pass on.
type key struct {
	number exact.Number
	text   string
}

// A limit is a Bound that suits its axis.
type limit struct {
	key
	bounded, open bool
}

func (a *Axis) key(v any) (key, error) {
	switch a.class {
	case numberClass:
		if n, ok := exact.Of(v); ok {
			return key{number: n}, nil
		}
	case textClass:
		if s, ok := v.(string); ok {
			return key{text: s}, nil
		}
	case boolClass:
		if b, ok := v.(bool); ok {
			return key{number: exact.Int(int64(bit(b)))}, nil
		}
	}
	// %T would move every caller's v to the heap.
	return key{}, fmt.Errorf("coords: cannot look up a value of type %v on an axis of %s", reflect.TypeOf(v), a.class)
}

func (a *Axis) limit(b Bound) (limit, error) {
	if b.Value == nil {
		return limit{}, nil
	}
	k, err := a.key(b.Value)
	return limit{key: k, bounded: true, open: b.Open}, err
}

// An element knows the type T of the values of an axis.
type element[T cmp.Ordered] interface {
	Class() class
	// Near returns a T such that no other lies between it and k, and whether it is below (-1), equal to or above (+1) k.
	Near(k key) (t T, order int)
	Float32Exact(v []T) bool
	// Sequence returns the best way to search sorted values.
	Sequence(v []T, descending bool) sequence[T]
	// Sort sorts v, and positions along with it. Ties keep their order.
	Sort(v []T, positions []int64)
}

// A cut divides the values of a type in two: just before at, or just after it.
type cut[T cmp.Ordered] struct {
	at    T
	after bool
}

// cutAt returns the cut that falls just before k, or just after it.
func cutAt[T cmp.Ordered](e element[T], k key, after bool) cut[T] {
	t, order := e.Near(k)
	return cut[T]{t, order < 0 || order == 0 && after}
}

// isAbove reports whether x lies on the lower side of c.
func (c cut[T]) isAbove(x T) bool {
	if c.after {
		return x <= c.at
	}
	return x < c.at
}

type numberElement[T exact.Real] struct{}

func (numberElement[T]) Class() class { return numberClass }

func (numberElement[T]) Near(k key) (T, int) { return exact.Near[T](k.number) }

func (numberElement[T]) Float32Exact(v []T) bool {
	for _, x := range v {
		if _, ok := exact.As[float32](exact.From(x)); !ok {
			return false
		}
	}
	return true
}

type textElement struct{}

func (textElement) Class() class { return textClass }

func (textElement) Near(k key) (string, int) { return k.text, 0 }

func (textElement) Float32Exact([]string) bool { return false }

func (textElement) Sequence(v []string, descending bool) sequence[string] {
	return &explicit[string]{values: v, descending: descending}
}

// bit compiles to a flag move, with no branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
