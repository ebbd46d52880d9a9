//go:build !windows || gophernotes

package cell

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"reflect"
	"slices"

	"github.com/cosmos72/gomacro/base/untyped"
	"github.com/cosmos72/gomacro/fast"
	xr "github.com/cosmos72/gomacro/xreflect"
)

// compileExtreme compiles min and max, which are younger than gomacro.
func compileExtreme(c *fast.Comp, sym fast.Symbol, node *ast.CallExpr) *fast.Call {
	arguments := c.Exprs(node.Args)
	typed := slices.IndexFunc(arguments, func(argument *fast.Expr) bool { return !argument.Untyped() })
	if typed < 0 {
		return constantExtreme(c, sym, arguments)
	}
	t := arguments[typed].Type
	types := make([]xr.Type, len(arguments))
	for i, argument := range arguments {
		if argument.Untyped() {
			argument.ConstTo(t)
		}
		if t == nil || argument.Type == nil || !argument.Type.IdenticalTo(t) {
			c.ErrorAt(node.Pos(), "mismatched types %v and %v in %s", t, argument.Type, sym.Name)
		}
		types[i] = t
	}
	signature, isMax := c.Universe.FuncOf(types, types[:1], false), sym.Name == "max"
	var function xr.Value
	switch kind := t.Kind(); {
	case len(arguments) == 2 && t.IdenticalTo(c.TypeOfInt()):
		function = xr.ValueOf(extremeOfTwo[int](isMax))
	case len(arguments) == 2 && t.IdenticalTo(c.TypeOfFloat64()):
		function = xr.ValueOf(extremeOfTwo[float64](isMax))
	case reflect.Int <= kind && kind <= reflect.Int64:
		function = extremeOfAny(signature, isMax, xr.Value.Int)
	case reflect.Uint <= kind && kind <= reflect.Uintptr:
		function = extremeOfAny(signature, isMax, xr.Value.Uint)
	case kind == reflect.Float32 || kind == reflect.Float64:
		function = extremeOfAny(signature, isMax, xr.Value.Float)
	case kind == reflect.String:
		function = extremeOfAny(signature, isMax, xr.Value.String)
	default:
		c.ErrorAt(node.Pos(), "%s compares numbers or strings, not %v; for a slice use floats.Min or floats.Max", sym.Name, t)
	}
	result := typedCall(signature, function, arguments...)
	result.Const = true
	for _, argument := range arguments {
		result.Const = result.Const && argument.Const()
	}
	return result
}

// constantExtreme is min or max of untyped constants, which is one too, of the widest kind among them.
func constantExtreme(c *fast.Comp, sym fast.Symbol, arguments []*fast.Expr) *fast.Call {
	best := arguments[0].Value.(fast.UntypedLit)
	for _, argument := range arguments[1:] {
		other := argument.Value.(fast.UntypedLit)
		if constant.Compare(other.Val, token.GTR, best.Val) == (sym.Name == "max") {
			best.Val = other.Val
		}
		best.Kind = max(best.Kind, other.Kind)
	}
	if best.Kind == untyped.Float {
		best.Val = constant.ToFloat(best.Val)
	}
	types := []xr.Type{c.TypeOfUntypedLit()}
	callee := &fast.Expr{Type: c.Universe.FuncOf(nil, types, false), Value: best, Sym: &sym}
	return &fast.Call{Fun: callee, OutTypes: types, Const: true}
}

func extremeOfTwo[T cmp.Ordered](isMax bool) func(a, b T) T {
	if isMax {
		return func(a, b T) T { return max(a, b) }
	}
	return func(a, b T) T { return min(a, b) }
}

func extremeOfAny[T cmp.Ordered](signature xr.Type, isMax bool, read func(xr.Value) T) xr.Value {
	pick := extremeOfTwo[T](isMax)
	return xr.MakeFunc(signature, func(values []xr.Value) []xr.Value {
		best := read(values[0])
		for _, value := range values[1:] {
			best = pick(best, read(value))
		}
		return []xr.Value{xr.ValueOf(best).Convert(values[0].Type())}
	})
}
