package coords

import (
	"math"
	"strconv"
	"unsafe"
)

type float interface{ float32 | float64 }

// A recipe is a way to compute evenly spaced floats. They differ in where they round.
type recipe uint8

const (
	// sum is start + p*step in float64, then rounded to the type: numpy's arange and linspace.
	sum recipe = iota
	// sum32 is the same in float32 throughout: arange with that dtype.
	sum32
	// quotient is (start + p*step) / divisor with whole numbers: decimals, each correctly rounded.
	quotient
)

// A formula gives a float for each position.
type formula struct {
	recipe               recipe
	start, step, divisor float64
	// pinned says that the last value is given, not computed, as linspace has it.
	pinned bool
}

// at converts each product, which forbids the compiler to fuse it with the sum.
func (f *formula) at(p int64) float64 {
	switch f.recipe {
	case sum:
		return f.start + float64(float64(p)*f.step)
	case sum32:
		return float64(float32(f.start) + float32(float32(p)*float32(f.step)))
	}
	return (f.start + float64(float64(p)*f.step)) / f.divisor
}

// floats is a strictly monotonic sequence whose inner values come from a formula.
type floats[T float] struct {
	formula     formula
	n           int64
	first, last T
	density     float64 // positions per unit of value
}

// fitFloats returns a formula that gives back two or more values bit for bit, or nil.
func fitFloats[T float](v []T) sequence[T] {
	n := int64(len(v))
	s := floats[T]{n: n, first: v[0], last: v[n-1]}
	s.density = float64(n-1) / (float64(s.last) - float64(s.first))
	if s.density == 0 || math.IsInf(s.density, 0) || math.IsNaN(s.density) {
		return nil
	}
	// Most axes that have no formula are far from even, and need try none.
	if off := (float64(v[n/2])-float64(s.first))*s.density - float64(n/2); !(math.Abs(off) < 2) {
		return nil
	}
	// A few probes turn down nearly every wrong formula; one that slips through leaves a probe for the next.
	probes := []int64{1, n / 7, n / 3, n / 2, n - 1 - n/5, n - 2}
candidates:
	for f := range candidates(v) {
		s.formula = f
		if T(f.at(0)) != s.first || !f.pinned && T(f.at(n-1)) != s.last {
			continue
		}
		for _, p := range probes {
			if s.At(p) != v[p] {
				continue candidates
			}
		}
		p := s.mismatch(v)
		if p < 0 {
			return &s
		}
		probes = append(probes, p)
	}
	return nil
}

// candidates yields the formulas that may have made v, likeliest first.
func candidates[T float](v []T) func(yield func(formula) bool) {
	return func(yield func(formula) bool) {
		gaps := float64(len(v) - 1)
		first, last := float64(v[0]), float64(v[len(v)-1])
		narrow := unsafe.Sizeof(v[0]) == 4
		if !yield(formula{start: first, step: float64(v[1]) - first}) ||
			!yield(formula{start: first, step: (last - first) / gaps, pinned: true}) ||
			narrow && !yield(formula{recipe: sum32, start: first, step: float64(v[1] - v[0])}) {
			return
		}
		// Rounding hides the numbers that were typed, but those were short decimals.
		start, stop := first, last
		if narrow {
			start, stop = shortDecimal(first, -1, 32), shortDecimal(last, -1, 32)
		}
		mean := (stop - start) / gaps
		if !yield(formula{start: start, step: mean, pinned: true}) {
			return
		}
		for digits := range 7 {
			step := shortDecimal(mean, digits, 64)
			perUnit := shortDecimal(1/mean, digits, 64)
			beyond := shortDecimal(stop+mean, digits, 64)
			scale := math.Pow10(digits + 1)
			for _, f := range [...]formula{
				{start: start, step: step},
				{start: start, step: (start + step) - start},
				{start: start, step: 1 / perUnit},
				{start: start, step: (start + 1/perUnit) - start},
				{start: start, step: (beyond - start) / (gaps + 1)}, // linspace without its endpoint
				{recipe: sum32, start: start, step: step},
				{recipe: quotient, start: math.Round(start * scale), step: math.Round(mean * scale), divisor: scale},
				{recipe: quotient, start: math.Round(start * perUnit), step: 1, divisor: perUnit},
			} {
				if (narrow || f.recipe != sum32) && !yield(f) {
					return
				}
			}
		}
	}
}

// shortDecimal rounds x to 1+digits significant digits; for -1, to the fewest that identify a float of that size.
func shortDecimal(x float64, digits, size int) float64 {
	var buffer [32]byte
	rounded, err := strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], x, 'e', digits, size)), 64)
	if err != nil {
		return x
	}
	return rounded
}

// mismatch returns the first position at which v leaves the sequence or stops moving on, or -1.
func (s *floats[T]) mismatch(v []T) int64 {
	f, sign := s.formula, T(math.Copysign(1, s.density))
	previous := v[0] * sign
	for p := 1; p < len(v)-1; p++ {
		x, want := v[p], T(f.at(int64(p)))
		if x != want || x*sign <= previous || x == 0 && math.Signbit(float64(x)) != math.Signbit(float64(want)) {
			return int64(p)
		}
		previous = x * sign
	}
	if s.last*sign <= previous {
		return s.n - 1
	}
	return -1
}

func (s *floats[T]) At(p int64) T {
	switch p {
	case 0:
		return s.first
	case s.n - 1:
		return s.last
	}
	return T(s.formula.at(p))
}

func (s *floats[T]) Fill(dst []T, start int64) {
	if len(dst) == 0 {
		return
	}
	f := s.formula
	for i := range dst {
		dst[i] = T(f.at(start + int64(i)))
	}
	last := len(dst) - 1
	dst[0], dst[last] = s.At(start), s.At(start+int64(last))
}

// Locate corrects a guess. That takes few steps: values that all differ are each rounded by less than about a step.
func (s *floats[T]) Locate(c cut[T]) int64 {
	descending := s.density < 0
	switch {
	case c.isAbove(s.first) == descending:
		return 0
	case c.isAbove(s.last) != descending:
		return s.n
	}
	p := min(int64((float64(c.at)-float64(s.first))*s.density)+1, s.n-1)
	for c.isAbove(s.At(p)) != descending {
		p++
	}
	for c.isAbove(s.At(p-1)) == descending {
		p--
	}
	return p
}
