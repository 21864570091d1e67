package jinja

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

var (
	errTooLong  = fmt.Errorf("it takes more than %d operations, or gives more than %d bytes", maxSteps, maxBytes)
	errOverflow = errors.New("a number does not fit 64 bits")
)

// A Value is what a name stands for. The zero Value is the number 0.
type Value struct {
	isText   bool
	text     string
	n        int64
	function *Template
	err      error
}

// Names gives values to names.
type Names map[string]Value

// Text returns a string.
func Text(text string) Value { return Value{isText: true, text: text} }

// Int returns a number.
func Int(n int64) Value { return Value{n: n} }

// Function returns a template that can be called. It sees only its arguments.
func Function(template string) Value {
	t, err := Parse(template)
	return Value{function: t, err: err}
}

// Invalid returns a value that fails each template that uses it.
func Invalid(err error) Value { return Value{err: err} }

func (v Value) append(dst []byte) []byte {
	if v.isText {
		return append(dst, v.text...)
	}
	return strconv.AppendInt(dst, v.n, 10)
}

// Append renders the template. A name is looked for in each of the scopes in turn.
func (t *Template) Append(dst []byte, scopes ...Names) ([]byte, error) {
	steps := 0
	return t.append(dst, scopes, &steps)
}

// Int renders a template that must give a whole number.
func (t *Template) Int(scopes ...Names) (int64, error) {
	text, err := t.Append(make([]byte, 0, 24), scopes...)
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a whole number", text)
	}
	return n, nil
}

func (t *Template) append(dst []byte, scopes []Names, steps *int) ([]byte, error) {
	start := len(dst)
	for _, part := range t.parts {
		v, err := part.eval(scopes, steps)
		if err != nil {
			return nil, err
		}
		if dst = v.append(dst); len(dst)-start > maxBytes {
			return nil, errTooLong
		}
	}
	return dst, nil
}

// eval returns text or a number.
func (n *node) eval(scopes []Names, steps *int) (Value, error) {
	if *steps++; *steps > maxSteps {
		return Value{}, errTooLong
	}
	switch n.op {
	case opValue:
		return n.value, nil
	case opName, opCall:
		return n.use(scopes, steps)
	}
	x, err := n.args[0].eval(scopes, steps)
	if err != nil {
		return x, err
	}
	y, err := n.args[1].eval(scopes, steps)
	switch {
	case err != nil:
		return y, err
	case len(x.text)+len(y.text) > maxBytes:
		return y, errTooLong
	case n.op == "~" || n.op == "+" && x.isText && y.isText:
		return Text(string(y.append(x.append(nil)))), nil
	case x.isText || y.isText:
		return y, fmt.Errorf("the operator %s on text: %w", n.op, errors.ErrUnsupported)
	}
	result, err := compute(n.op, x.n, y.n)
	return Int(result), err
}

// use evaluates a name or a call. Jinja would take an unknown name for empty text, and so lead to another file.
func (n *node) use(scopes []Names, steps *int) (v Value, err error) {
	found := false
	for i := 0; i < len(scopes) && !found; i++ {
		v, found = scopes[i][n.name]
	}
	switch {
	case !found:
		return v, fmt.Errorf("there is no template or dimension named %q", n.name)
	case v.err != nil:
		return v, fmt.Errorf("%q: %w", n.name, v.err)
	case v.function != nil && n.op != opCall:
		return v, fmt.Errorf("the template %q has names in it, and must be called", n.name)
	case v.function == nil && n.op == opCall:
		return v, fmt.Errorf("%q has no names in it, and cannot be called", n.name)
	case v.function == nil:
		return v, nil
	}
	arguments := make(Names, len(n.args))
	for i, arg := range n.args {
		if arguments[n.names[i]], err = arg.eval(scopes, steps); err != nil {
			return v, err
		}
	}
	text, err := v.function.append(nil, []Names{arguments}, steps)
	return Text(string(text)), err
}

// compute rounds a quotient down, as Python does.
func compute(op string, x, y int64) (result int64, err error) {
	overflows := false
	switch op {
	case "+":
		result = x + y
		overflows = result > x != (y > 0)
	case "-":
		result = x - y
		overflows = result < x != (y > 0)
	case "*":
		result = x * y
		overflows = x != 0 && (result/x != y || x == -1 && y == math.MinInt64)
	default:
		if y == 0 {
			return 0, errors.New("division by zero")
		}
		quotient, remainder := x/y, x%y
		if remainder != 0 && remainder < 0 != (y < 0) {
			quotient, remainder = quotient-1, remainder+y
		}
		if result = remainder; op == "//" {
			result, overflows = quotient, x == math.MinInt64 && y == -1
		}
	}
	if overflows {
		return 0, errOverflow
	}
	return result, nil
}
