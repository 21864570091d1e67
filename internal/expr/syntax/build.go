package syntax

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/literal"
)

// Invalid returns a node that only carries an error. What is built from it carries that error too.
func Invalid(format string, args ...any) *Node {
	return invalid(&Error{Msg: fmt.Sprintf(format, args...)})
}

func invalid(err *Error) *Node { return &Node{branch: &branch{err: err}} }

// Name returns the column of this name.
func Name(name string) *Node {
	if !utf8.ValidString(name) {
		return Invalid("the name %q is not valid UTF-8", name)
	}
	return &Node{Form: Column, Text: name, flags: hasColumn}
}

// Build returns a node that has operands, but is no call. The text of a Compare is its
// symbol. The node is invalid if an operand is, or if it exceeds the limits of them all.
func Build(form Form, text string, args ...*Node) *Node {
	n := &Node{Form: form, Text: text}
	switch {
	case form >= And && len(args) < 2:
		return Connect(form, args...)
	case form == Compare:
		n.Text, n.Relation = "", Relation(slices.Index(relationSymbols, text))
	}
	limits := DefaultLimits()
	for _, a := range args {
		if a.Err() != nil {
			return a
		}
		if a.source != nil {
			limits = limits.widen(a.source.limits)
		}
	}
	if err := limits.check(n.setArgs(args).branch.extent); err != nil {
		return invalid(err)
	}
	if limits != DefaultLimits() {
		n.source = &source{limits: limits}
	}
	return n
}

// BuildCall is [Build] for a function or an aggregate, in any letter case. It takes args over.
// An aggregate with no argument is f(*), and one that is called with distinctValues is f(DISTINCT x).
func (g Grammar) BuildCall(name string, distinctValues bool, args ...*Node) *Node {
	if i := slices.IndexFunc(args, func(a *Node) bool { return a.Err() != nil }); i >= 0 {
		return args[i]
	}
	name = strings.ToLower(name)
	form, signature, err := g.lookUp(name)
	aggregate, _ := agg.Lookup(name)
	if err == nil && (len(args) > 0 || distinctValues || !aggregate.Star) {
		err = signature.accept(args)
	}
	switch {
	case err != nil:
		return Invalid("%v", err)
	case distinctValues && !aggregate.Distinct:
		return Invalid("%s does not take DISTINCT", name)
	}
	n := Build(form, name, args...)
	if distinctValues {
		n.flags |= distinct
	}
	return n
}

// Literal returns a Go number, string, bool, []byte, time, duration or nil as a literal, if value is one of these.
func Literal(value any) (*Node, bool) {
	var text string
	form, v := Number, reflect.ValueOf(value)
	switch x := value.(type) {
	case nil:
		form, text = Null, "NULL"
	case time.Time:
		form, text = Timestamp, x.UTC().Format("2006-01-02T15:04:05.999999999")
	case time.Duration:
		form, text = Interval, x.String()
	case []byte:
		form, text = Bytes, string(x)
	case json.Number:
		p := Grammar{}.newParser("", string(x), DefaultLimits())
		n := p.signed()
		return &Node{Form: Number, Text: n.Text}, n.Form == Number && p.token.Kind == lex.EOF && p.err == nil
	default:
		switch {
		case v.CanInt():
			text = strconv.FormatInt(v.Int(), 10)
		case v.CanUint():
			text = strconv.FormatUint(v.Uint(), 10)
		case v.CanFloat() && math.IsNaN(v.Float()):
			return Literal(nil)
		case v.CanFloat():
			text = literal.FormatFloat(v.Float(), v.Type().Bits())
		case v.Kind() == reflect.Bool:
			form, text = Bool, strings.ToUpper(strconv.FormatBool(v.Bool()))
		case v.Kind() == reflect.String && utf8.ValidString(v.String()):
			form, text = String, v.String()
		case v.Kind() == reflect.String:
			form, text = Bytes, v.String()
		default:
			return nil, false
		}
	}
	return &Node{Form: form, Text: text}, true
}
