//go:build !windows || gophernotes

package cell

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strconv"

	"github.com/cosmos72/gomacro/ast2"
	"github.com/cosmos72/gomacro/fast"
	xr "github.com/cosmos72/gomacro/xreflect"
)

// hiddenMark is part of every name that the session makes up. No Go identifier can hold it.
const hiddenMark = "·"

// hiddenName returns a new identifier that prints, in error messages, as the one it stands in for.
func (s *Session) hiddenName(like *ast.Ident) *ast.Ident {
	s.hidden++
	return &ast.Ident{NamePos: like.NamePos, Name: like.Name + hiddenMark + strconv.Itoa(s.hidden)}
}

// declare runs a top-level statement. gomacro would give a redeclared variable the storage of the old one, whatever
// its type, so the new value is first made under a hidden name.
func (s *Session) declare(statement ast.Stmt) *Error {
	var renamed [][2]string
	for _, ident := range declaredVariables(statement) {
		if s.comp.Binds[ident.Name] != nil {
			name := ident.Name
			ident.Name = s.hiddenName(ident).Name
			renamed = append(renamed, [2]string{name, ident.Name})
		}
	}
	if failure := s.execute(statement); failure != nil {
		return failure
	}
	for _, pair := range renamed {
		if failure := s.adopt(pair[0], pair[1]); failure != nil {
			return failure
		}
	}
	return nil
}

// adopt gives name the value of a hidden variable: in place if the type is the same, so that earlier funcs see it.
func (s *Session) adopt(name, hidden string) (failure *Error) {
	old, fresh := s.comp.Binds[name], s.comp.Binds[hidden]
	unused := old
	if old.Desc.Settable() && old.Type.IdenticalTo(fresh.Type) {
		failure = s.execute(assign(token.ASSIGN, []ast.Expr{ast.NewIdent(name)}, ast.NewIdent(hidden)))
		unused = fresh
	} else {
		fresh.Name, s.comp.Binds[name] = name, fresh
	}
	delete(s.comp.Binds, hidden)
	if unused.Desc.Class() == fast.VarBind {
		s.env.Vals[unused.Desc.Index()] = xr.Value{} // it may be a large model
	}
	return failure
}

func declaredVariables(statement ast.Stmt) (names []*ast.Ident) {
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		for _, target := range statement.Lhs {
			if ident, ok := target.(*ast.Ident); ok && statement.Tok == token.DEFINE {
				names = append(names, ident)
			}
		}
	case *ast.DeclStmt:
		if decl, ok := statement.Decl.(*ast.GenDecl); ok && decl.Tok == token.VAR {
			return decl.Specs[0].(*ast.ValueSpec).Names
		}
	}
	return names
}

// markStale disables the funcs that were compiled against a name which now has another type or constant value.
func (s *Session) markStale(before map[string]*fast.Bind) {
	for name, captures := range s.captures {
		now := s.comp.Binds[name]
		if now == before[name] {
			continue
		}
		s.captures[name] = slices.DeleteFunc(captures, func(c capture) bool {
			same := now != nil && c.seen.Desc == now.Desc && c.seen.Type.IdenticalTo(now.Type) && exactText(c.seen) == exactText(now)
			if !same {
				c.user.stale.Store(&name)
			}
			return !same
		})
	}
}

// exactText is the value of a constant; it is the same for all variables and funcs.
func exactText(bind *fast.Bind) string {
	if untyped, ok := bind.Value.(fast.UntypedLit); ok {
		return untyped.Kind.String() + untyped.Val.ExactString()
	}
	return bind.Lit.String()
}

// leadingDefinitions counts the declarations of types and funcs that start the list.
func leadingDefinitions(statements []ast.Stmt) int {
	for i, statement := range statements {
		declaration, ok := statement.(*ast.DeclStmt)
		if !ok {
			return i
		}
		if general, ok := declaration.Decl.(*ast.GenDecl); ok && general.Tok != token.TYPE {
			return i
		}
	}
	return len(statements)
}

// define declares types, then the signatures of funcs and methods, then their bodies, so that any may use any other.
func (s *Session) define(unit []ast.Stmt) *Error {
	var types []ast.Spec
	var funcs []ast.Stmt
	for _, statement := range unit {
		if general, ok := statement.(*ast.DeclStmt).Decl.(*ast.GenDecl); ok {
			types = append(types, general.Specs...)
		} else {
			funcs = append(funcs, statement)
		}
	}
	failure := s.compile(func() {
		s.defineTypes(types)
		for _, statement := range funcs {
			signature := *statement.(*ast.DeclStmt).Decl.(*ast.FuncDecl)
			signature.Body = nil
			s.hasMethods = s.hasMethods || signature.Recv != nil
			s.comp.Decl(&signature)
		}
		funcs = s.rewrite(funcs)
	})
	if failure == nil && len(funcs) > 0 {
		failure = s.execute(funcs...)
	}
	if failure != nil {
		clear(s.typeTexts)
	}
	return failure
}

// defineTypes leaves a type alone if its cell is merely run again. Otherwise it makes a new type, where gomacro
// would alter the old one under the values that already have it.
func (s *Session) defineTypes(specs []ast.Spec) {
	texts, unchanged := map[string]string{}, true
	for _, spec := range specs {
		name := spec.(*ast.TypeSpec).Name.Name
		texts[name] = s.comp.Sprintf("%v", spec)
		unchanged = unchanged && s.typeTexts[name] == texts[name] && !contains(spec, isArrayType)
	}
	if unchanged {
		return
	}
	for name := range texts {
		if s.comp.Types[name] != nil {
			delete(s.comp.Types, name)
			clear(s.typeTexts) // other types may be built from this one
			s.comp.Universe.InvalidateCache()
		}
	}
	s.comp.Compile(ast2.ToAst(&ast.GenDecl{TokPos: specs[0].Pos(), Tok: token.TYPE, Specs: specs}))
	maps.Copy(s.typeTexts, texts)
}

// isArrayType matches an array whose length is not a literal, and so may differ though its text does not.
func isArrayType(node ast.Node) bool {
	array, ok := node.(*ast.ArrayType)
	if !ok || array.Len == nil {
		return false
	}
	_, literal := array.Len.(*ast.BasicLit)
	return !literal
}
