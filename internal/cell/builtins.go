//go:build !windows || gophernotes

package cell

import (
	"context"
	"go/ast"
	"go/token"
	"math"
	"reflect"

	"github.com/cosmos72/gomacro/fast"
	xr "github.com/cosmos72/gomacro/xreflect"
)

const (
	hookName = hiddenMark + "hook"
	copyName = hiddenMark + "copy"
	spanName = hiddenMark + "span"
)

// predeclaredHelp documents the names that cells have and Go programs do not.
var predeclaredHelp = map[string]string{
	"ctx":     "var ctx context.Context\n\nPass ctx to long calls: they then show progress, and return their best answer when interrupted.",
	"Display": "func Display(values ...any)\n\nDisplay shows values as a cell shows its last expression.",
	"Must":    "func Must[T any](value T, err error) T\n\nMust returns the value, or fails the cell if there is an error.",
}

// declareBuiltins fills the scope around the cells, so that a cell may reuse any of the names.
func (s *Session) declareBuiltins() {
	top := s.comp.Outer
	for _, name := range []string{"Interp", "Eval", "EvalKeepUntyped", "EvalType", "MacroExpand", "MacroExpand1", "MacroExpandCodeWalk", "Parse"} {
		delete(top.Binds, name) // gomacro's own, which would get round the guards
	}
	length := top.Binds["len"].Value.(fast.Builtin)
	top.DeclBuiltin0(hookName, fast.Builtin{Compile: func(c *fast.Comp, sym fast.Symbol, node *ast.CallExpr) *fast.Call {
		s.hooks[node](c)
		sym.Name = "len" // len("") is a constant, for which no code is made
		return length.Compile(c, sym, call("len", &ast.BasicLit{Kind: token.STRING, Value: `""`}))
	}})
	top.DeclBuiltin0("append", converting(top.Binds["append"].Value.(fast.Builtin)))
	top.DeclBuiltin0(copyName, fast.Builtin{Compile: compileCopy, ArgMin: 1, ArgMax: 1})
	top.DeclBuiltin0("min", fast.Builtin{Compile: compileExtreme, ArgMin: 1, ArgMax: math.MaxUint16})
	top.DeclBuiltin0("max", fast.Builtin{Compile: compileExtreme, ArgMin: 1, ArgMax: math.MaxUint16})
	top.DeclBuiltin0("Must", fast.Builtin{Compile: compileMust, ArgMin: 1, ArgMax: 1})

	s.predeclare(spanName, reflect.ValueOf(func(n int) []struct{} { return make([]struct{}, max(n, 0)) }))
	s.predeclare("copy", reflect.ValueOf(func(to, from any) int { // gomacro's returns nothing
		return reflect.Copy(reflect.ValueOf(to), reflect.ValueOf(from))
	}))
	s.predeclare("clear", reflect.ValueOf(func(mapOrSlice any) { reflect.ValueOf(mapOrSlice).Clear() }))
	s.predeclare("Display", reflect.ValueOf(func(values ...any) {
		for _, value := range values {
			s.output.Display(value)
		}
	}))
	s.ctxSlot = s.predeclare("ctx", reflect.New(reflect.TypeFor[context.Context]()).Elem())
}

// predeclare names a func, or a variable if the value can be set.
func (s *Session) predeclare(name string, value reflect.Value) xr.Value {
	class := fast.FuncBind
	if value.CanSet() {
		class = fast.VarBind
	}
	top, env := s.comp.Outer, s.env.Outer
	index := top.NewBind(name, class, top.Universe.FromReflectType(value.Type())).Desc.Index()
	env.Vals = append(env.Vals, make([]xr.Value, index+1-len(env.Vals))...)
	env.Vals[index] = xr.MakeValue(value)
	return env.Vals[index]
}

// typedCall compiles a call of a func made for the types at hand.
func typedCall(t xr.Type, function xr.Value, arguments ...*fast.Expr) *fast.Call {
	results := make([]xr.Type, t.NumOut())
	for i := range results {
		results[i] = t.Out(i)
	}
	callee := &fast.Expr{Type: t, Fun: func(*fast.Env) xr.Value { return function }}
	return &fast.Call{Fun: callee, Args: arguments, OutTypes: results}
}

// converting mends gomacro's append, which does not convert a value to the interface that the slice holds.
func converting(original fast.Builtin) fast.Builtin {
	mended := original
	mended.Compile = func(c *fast.Comp, sym fast.Symbol, node *ast.CallExpr) *fast.Call {
		compiled := original.Compile(c, sym, node)
		if element := compiled.OutTypes[0].Elem(); element.Kind() == reflect.Interface && element.NumMethod() > 0 && !node.Ellipsis.IsValid() {
			for _, argument := range compiled.Args[1:] {
				argument.To(c, element)
			}
		}
		return compiled
	}
	return mended
}

// compileCopy compiles an expression into one with the same value that is no longer a variable.
func compileCopy(c *fast.Comp, sym fast.Symbol, node *ast.CallExpr) *fast.Call {
	argument := c.Expr1(node.Args[0], nil)
	types := []xr.Type{argument.Type}
	detach := func(value xr.Value) xr.Value { return value.Convert(value.Type()) }
	callee := &fast.Expr{Type: c.Universe.FuncOf(types, types, false), Value: detach, Sym: &sym}
	return &fast.Call{Fun: callee, Args: []*fast.Expr{argument}, OutTypes: types}
}

func compileMust(c *fast.Comp, _ fast.Symbol, node *ast.CallExpr) *fast.Call {
	argument := c.Expr(node.Args[0], nil)
	last := argument.NumOut() - 1
	if last < 0 || argument.Out(last) == nil || !argument.Out(last).IdenticalTo(c.TypeOfError()) {
		c.ErrorAt(node.Pos(), "Must takes a call whose last result is an error, which this is not: drop Must")
	}
	types := make([]xr.Type, last+1)
	for i := range types {
		types[i] = argument.Out(i)
	}
	t := c.Universe.FuncOf(types, types[:last], false)
	return typedCall(t, xr.MakeFunc(t, func(values []xr.Value) []xr.Value {
		err, _ := values[last].Interface().(error)
		FailOn(err)
		return values[:last]
	}), argument)
}
