//go:build !windows || gophernotes

package cell

import (
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crlkit/lab/internal/fault"
)

type advice struct{ pattern, text string }

const noGenerics = "Cells have no generics. Write the func for one type, or use sort and gonum's floats in place of slices and maps."

// byLine matches a line that failed to compile, once its strings and comments are removed.
var byLine = []advice{
	{`^\s*def\s`, "Go declares a function as: func square(x float64) float64 { return x * x }"},
	{`\bmacro\b`, "The interpreter reserves the word macro. Choose another name."},
	{`^\s*class\s`, "Go declares a type as: type Point struct{ X, Y float64 }"},
	{`^\s*(from\s+\S+\s+)?import\s+[\w.*]+(\s+as\s+\w+)?\s*$`, `Go quotes import paths: import "math". Linked packages need no import at all.`},
	{`[\w)\]]\s*\*\*\s*[\w(.-]`, "Go has no **. Write math.Pow(x, y)."},
	{`\blambda\b[^:=]*:[^=]`, "Go writes a lambda as: func(x float64) float64 { return 2 * x }"},
	{`\bfor\s+[\pL\w, ]+\s+in\s`, "Go writes loops as: for i := range 10 { … }, or for i, x := range xs { … }"},
	{`^\s*while\b`, "Go writes while as: for x < 10 { … }"},
	{`\belif\b`, "Go writes elif as: } else if x < 0 {"},
	{`^\s*(if\s.*|else\s*):\s*$`, "Go puts a block in braces: if x > 0 { … } else { … }"},
	{`^\s*else\b`, "Go wants else on the line of the closing brace: } else {"},
	{`\b(True|False|None)\b`, "Go spells them true, false and nil."},
	{`\s(and|or)\s|\bnot\s`, "Go spells and, or, not as &&, ||, !."},
	{`#`, "A Go comment starts with //."},
	{`\bf""`, `Go formats with fmt.Sprintf("value %.3f", x).`},
	{`'[^'\\]{2,}'`, `Go puts text in double quotes: "fuel". Single quotes hold one character.`},
	{`(^|[=(,])\s*\[[^\]]*,[^\]]*\]`, "Go writes a list with its type: []float64{1, 2, 3}"},
	{`=\s*\{`, `Go writes a dictionary with its types: map[string]float64{"a": 1}`},
	{`\w\.append\(`, "Go appends with: xs = append(xs, x)"},
	{`\[-\d+\]`, "Go has no negative indices. The last element is xs[len(xs)-1]."},
	{`^\s*(func|type)\s+(\([^)]*\)\s*)?\w+\[\w+[\w, ]*\s`, noGenerics},
	{`\b(slices|maps|cmp)\.[A-Z]`, noGenerics},
	{`^\s*func\s*\([^)]*\)\s*[\w.\[\]*]*\s*\{`, "A cell cannot start a statement with a func literal. Name it first: f := func() { … }"},
}

// byMessage matches gomacro's words for a mistake.
var byMessage = []advice{
	{`package "(slices|maps|cmp|iter)" is not linked`, noGenerics},
	{`^unimplemented type: .*<\*ast\.Index(List)?Expr>`, noGenerics},
	{`^unknown field .* of type main\.`, "Check the field's name. In a cell, a struct literal cannot name a promoted field: set it inside the embedded field."},
	{`returns 2 values, but only one`, "Name both, as in: x, err := f(). If the second is an error, x := Must(f()) fails the cell on it."},
	{`cannot range over .*<.*(func|Seq)`, "Cells cannot range over a func. Call it with the loop's body: seq(func(x int) bool { …; return true })"},
	{`\^.*float|float.*\^`, "In Go, ^ is exclusive or. For a power write math.Pow(x, y)."},
	{`(mismatched|incompatible) types.*(\bint\b.*float|float.*\bint\b)|cannot use .*<int> as (type )?<float64>`, "Go never converts numbers by itself. Write float64(n) or int(x)."},
	{`^expected 1 expression`, "To show several values write Display(a, b)."},
	{`method type is nil`, "In a cell, a type that contains itself cannot have methods. Write plain funcs instead."},
	{`cannot add text and a number|constant \{string .* to <(int|float)`, `Go never turns a number into text by itself. Write fmt.Sprint("value ", x).`},
	{`goto label not found`, "Cells can only goto an earlier label. Use break, continue or return."},
	{`cannot use <(main\.\w+)> as <main\.`, "If a type was declared anew, run again the cells that use it."},
}

const (
	quotedOrComment = `"(\\.|[^"\\])*"|` + "`[^`]*`" + `|//.*`
	undefinedName   = `^undefined (?:identifier: |")([\pL\pN_]+)`
	missingSymbol   = `^package \S+ "(.*)" has no symbol (\S+)`
	missingMember   = `^type \*?(\w+)\.(\w+) has no field or method "(.*?)"`
	missingField    = `^unknown field '(.*)' in struct literal of type (\w+)\.(\w+)`
	missingPackage  = `^package "(.*)" is not linked`
)

func find(pattern, text string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(text) }

// hint guesses what the author of a cell that did not compile should write instead.
func (s *Session) hint(failure *Error) string {
	if failure.Kind != CompileError {
		return ""
	}
	line := ""
	if len(failure.Lines) > 0 {
		line = regexp.MustCompile(quotedOrComment).ReplaceAllString(failure.Lines[0].Text, `""`)
	}
	for _, a := range byMessage {
		if find(a.pattern, failure.Message) != nil {
			return a.text
		}
	}
	if s.callsNewOnValue(failure.Message, line) {
		return "In a cell, new takes only a type. Assign the value to a variable x, and write &x."
	}
	for _, a := range byLine {
		if find(a.pattern, line) != nil {
			return a.text
		}
	}
	return s.hintAboutName(failure.Message, line)
}

// callsNewOnValue reports whether message comes from an expression passed to new, which gomacro takes for a type.
func (s *Session) callsNewOnValue(message, line string) bool {
	if match := find(undefinedName, message); match != nil {
		return strings.Contains(line, "new("+match[1]+")") && s.comp.TryResolve(match[1]) != nil
	}
	return strings.Contains(line, "new(") && find(`^(unimplemented|not a) type: `, message) != nil
}

func (s *Session) hintAboutName(message, line string) string {
	if match := find(missingPackage, message); match != nil {
		path := match[1]
		if known := packageNamed(path); known != "" {
			return fmt.Sprintf("Did you mean %q?", known)
		}
		text := fmt.Sprintf("Link it in with `crlkit kernel install --with %s`, then restart the kernel.", path)
		if nearest, ok := fault.Nearest(path, linkedPaths()); ok {
			text += fmt.Sprintf(" Or did you mean %q?", nearest)
		}
		return text
	}
	if match := find(missingSymbol, message); match != nil {
		imported := s.comp.KnownImports[match[1]]
		return didYouMean(match[2], slices.AppendSeq(slices.Collect(maps.Keys(imported.Binds)), maps.Keys(imported.Types)))
	}
	if match := find(missingMember, message); match != nil {
		return didYouMean(match[3], members(match[1], match[2]))
	}
	if match := find(missingField, message); match != nil {
		if path := getFieldPath(match[2], match[3], match[1]); len(path) > 1 {
			return fmt.Sprintf("In a cell, a struct literal cannot name a promoted field. Set %s inside the embedded field %s.",
				match[1], strings.Join(path[:len(path)-1], "."))
		}
		return didYouMean(match[1], members(match[2], match[3]))
	}
	if match := find(undefinedName, message); match != nil {
		if find(`^\s*`+match[1]+`\s*=[^=]`, line) != nil {
			return fmt.Sprintf("Declare a new variable with :=, as in %s := 1.", match[1])
		}
		known := slices.Collect(maps.Keys(s.comp.Binds))
		if find(match[1]+`\.`, line) != nil {
			known = append(known, linkedNames()...)
		}
		if guess := didYouMean(match[1], known); guess != "" {
			return guess
		}
		return "Declare it above this line, or run the cell that does."
	}
	return ""
}

func didYouMean(name string, known []string) string {
	slices.Sort(known)
	if nearest, ok := fault.Nearest(name, known); ok {
		return "Did you mean " + nearest + "?"
	}
	return ""
}

// noteHabits points out valid Go that a Python user or the author of a whole program is unlikely to mean.
func (s *Session) noteHabits(body []ast.Stmt) {
	note := func(at ast.Node, format string, args ...any) {
		s.output.Note(fmt.Sprintf("Hint, line %d: ", s.comp.Fileset.Position(at.Pos()).Line) + fmt.Sprintf(format, args...))
	}
	for node := range ast.Preorder(block(body...)) {
		switch node := node.(type) {
		case *ast.BinaryExpr:
			x, xIsWhole := decimal(node.X)
			y, yIsWhole := decimal(node.Y)
			if node.Op == token.QUO && xIsWhole && yIsWhole && y != 0 && x%y != 0 {
				note(node, "%d/%d is %d, because Go divides whole numbers as whole numbers. For the fraction write %d.0/%d.", x, y, x/y, x, y)
			}
			if node.Op == token.XOR && (xIsWhole || y > 1) {
				note(node, "in Go, ^ is exclusive or. For a power write math.Pow(x, y).")
			}
		case *ast.AssignStmt:
			if slices.Contains(body, ast.Stmt(node)) && mentions(node.Lhs[0], ast.NewIdent("ctx")) && mentions(node.Rhs[0], ast.NewIdent("Background")) {
				note(node, "cells already have a ctx. With this one, long calls show no progress and an interrupt loses their answer.")
			}
		case *ast.FuncDecl:
			callsMain := func(n ast.Node) bool { c, ok := n.(*ast.CallExpr); return ok && mentions(c.Fun, node.Name) }
			if node.Name.Name == "main" && node.Recv == nil && !contains(block(body...), callsMain) {
				note(node, "a cell does not run func main by itself. Call main(), or write its statements straight into the cell.")
			}
		}
	}
}

// decimal returns the value of an integer literal written in base ten.
func decimal(expr ast.Expr) (int, bool) {
	literal, ok := expr.(*ast.BasicLit)
	if !ok || literal.Kind != token.INT {
		return 0, false
	}
	n, err := strconv.Atoi(literal.Value)
	return n, err == nil
}
