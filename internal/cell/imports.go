//go:build !windows || gophernotes

package cell

import (
	"go/ast"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/imports"
	xr "github.com/cosmos72/gomacro/xreflect"
)

// imported returns the package that name stands for, or nil.
func (s *Session) imported(name string) *fast.Import {
	if bind := s.comp.Binds[name]; bind != nil {
		imported, _ := bind.Value.(*fast.Import)
		return imported
	}
	return nil
}

// importMentioned checks the unit's imports, and imports the linked packages that it uses without saying so.
func (s *Session) importMentioned(unit []ast.Stmt) {
	for node := range ast.Preorder(block(unit...)) {
		switch node := node.(type) {
		case *ast.ImportSpec:
			s.comp.Pos = node.Pos()
			path, _ := strconv.Unquote(node.Path.Value)
			s.load(path, "_")
		case *ast.SelectorExpr:
			if name, ok := node.X.(*ast.Ident); ok && declaration(name) == nil {
				s.importByName(name.Name)
			}
		}
	}
}

// importByName imports the linked package of that name, unless the name is taken.
func (s *Session) importByName(name string) {
	if s.comp.TryResolve(name) == nil && s.comp.TryResolveType(name) == nil {
		if path := packageNamed(name); path != "" {
			s.load(path, name)
		}
	}
}

// load imports a linked package. For any other, gomacro would download it and build a plugin that cannot load.
func (s *Session) load(path, name string) {
	if _, linked := imports.Packages[path]; !linked {
		s.comp.Errorf("package %q is not linked into this kernel", path)
	}
	isNew := s.comp.KnownImports[path] == nil
	imported := s.interp.ImportPackage(fast.PackageName(name), path)
	if isNew {
		settleCompiledTypes(s.comp.Universe)
	}
	if path == "time" {
		imported.Vals[imported.Binds["Sleep"].Desc.Index()] = xr.ValueOf(s.sleep)
	}
}

// settleCompiledTypes mends the compiled types that contain themselves, as a figure does its panels.
// gomacro marks them as beyond reflection, and then makes a slice of one a slice of something else.
// The mark is a private field of the one version of gomacro that we pin.
func settleCompiledTypes(universe *xr.Universe) {
	settle := func(t xr.Type, exact reflect.Type) {
		accessor := reflect.ValueOf(t)
		option := accessor.Call([]reflect.Value{reflect.Zero(accessor.Type().In(0))})[0].Elem().FieldByName("option")
		if mark := (*xr.Option)(option.Addr().UnsafePointer()); *mark != xr.OptDefault {
			*mark = xr.OptDefault
			t.UnsafeForceReflectType(exact)
		}
	}
	for exact, t := range universe.ReflectTypes {
		settle(t, exact)
		if kind := exact.Kind(); !t.Named() && (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) {
			settle(universe.MakeType(t.GoType(), exact, xr.OptDefault), exact) // its twin, found by Go type
		}
	}
}

// packageNamed returns the path of the linked package that a notebook most likely means by name, or "".
func packageNamed(name string) string {
	if name == "rand" && imports.Packages["math/rand/v2"].Name != "" {
		return "math/rand/v2"
	}
	var paths []string
	for path, linked := range imports.Packages {
		if linked.Name == name {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	for _, path := range paths {
		if strings.HasPrefix(path, "github.com/crlkit/") {
			return path
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return slices.MinFunc(paths, func(a, b string) int { return len(a) - len(b) })
}

// members lists the fields and methods of a linked type.
func members(packageName, typeName string) (names []string) {
	t := imports.Packages[packageNamed(packageName)].Types[typeName]
	if t == nil {
		return nil
	}
	for method := range reflect.PointerTo(t).Methods() {
		names = append(names, method.Name)
	}
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if field.IsExported() {
				names = append(names, field.Name)
			}
		}
	}
	return names
}

// getFieldPath returns the names of the embedded fields that lead to a field of a linked struct, and then fieldName.
func getFieldPath(packageName, typeName, fieldName string) (path []string) {
	t := imports.Packages[packageNamed(packageName)].Types[typeName]
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	field, _ := t.FieldByName(fieldName)
	for depth := range field.Index {
		path = append(path, t.FieldByIndex(field.Index[:depth+1]).Name)
	}
	return path
}

func linkedPaths() []string { return slices.Sorted(maps.Keys(imports.Packages)) }

func linkedNames() (names []string) {
	for _, path := range linkedPaths() {
		names = append(names, imports.Packages[path].Name)
	}
	return names
}
