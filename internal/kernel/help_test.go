package kernel_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/crlkit/lab/internal/kernel/kerneltest"
)

// at asks about code with the cursor where | is.
func at(k *kerneltest.Client, kind, code string) object {
	before, after, _ := strings.Cut(code, "|")
	return k.Send(kind, object{"code": before + after, "cursor_pos": utf8.RuneCountInString(before)}).Wait().Reply
}

func TestCompletion(t *testing.T) {
	k := kerneltest.Start(t, ".")
	succeeds(t, k, "λmax := 1\nverdict := lesson.Check(1, 1, 0)\nvar text strings.Builder", "")
	for code, want := range map[string]string{
		"λ := 2; γ := math.Sqrt|(λ)": "[Sqrt Sqrt2 SqrtE SqrtPhi SqrtPi] 18 22",
		"ρ := λm|":                   "[λmax] 5 7",
		"verdict.P|":                 "[Passed] 8 9",
		"less|":                      "[lesson] 0 4",
		"text.a|":                    "[] 5 6",
		"nothing.here|":              "[] 8 12",
	} {
		reply := at(k, "complete_request", code)
		if got := fmt.Sprint(reply["matches"], reply["cursor_start"], reply["cursor_end"]); got != want || reply["status"] != "ok" {
			t.Errorf("%s: got %s, want %s", code, got, want)
		}
	}
}

func TestShiftTab(t *testing.T) {
	k := kerneltest.Start(t, ".")
	succeeds(t, k, "verdict := lesson.Check(1, 1, 0)\nλ := 0.5\nfigure := view.NewFigure(``, ``, ``)", "")
	for code, want := range map[string]string{
		"λ = 1; lesson.Che|ck":         "func Check(got, want, tolerance float64) Verdict\n\nCheck passes",
		"lesson.Check(math.Abs(1), 2|": "Check passes",
		"less|on.Check":                "Package lesson",
		"verdict.Hint|":                "adds advice",
		"verdict.Reason|":              "why it did not pass",
		"figure.Line(|":                "func (f *Figure) Line(",
		"mdp.Problem{Disc|":            "type Problem struct",
		"verdict|":                     "verdict lesson.Verdict",
		"λ|":                           "λ float64",
		"Must|":                        "fails the cell",
		"floats.Sum|":                  "sum of the elements",
	} {
		data, _ := at(k, "inspect_request", code)["data"].(object)
		if text, _ := data["text/plain"].(string); !strings.Contains(text, want) {
			t.Errorf("%s: got %q, want %q", code, text, want)
		}
	}
	if reply := at(k, "inspect_request", "unknown.x|"); reply["found"] != false {
		t.Error(reply)
	}
}

func TestHints(t *testing.T) {
	k := kerneltest.Start(t, ".")
	succeeds(t, k, "x, n, xs := 1.5, 2, []int{1}", "")
	succeeds(t, k, `fmt.Print(10/5, 9.0/10, "9/10 **", n^1)`, "2 0.99/10 **3")
	for code, hint := range map[string]string{
		"γ := 9/10":                   "9.0/10",
		"ctx := context.Background()": "already have a ctx",
		"2^3":                         "math.Pow",
		"n^2":                         "math.Pow",
		"package main\nimport \"fmt\"\nfunc main() { fmt.Println(1) }": "Call main()",
	} {
		ends(t, k.Run(code), "ok", hint)
	}
	for code, hint := range map[string]string{
		"2**3":                               "math.Pow",
		"x ** 2":                             "math.Pow",
		"x^2":                                "math.Pow",
		"def f(x):\n    return x":            "func square",
		"import numpy as np":                 "quotes import paths",
		"for i in range(3):\n    print(i)":   "range 10",
		"while n < 3:\n    n += 1":           "for x < 10",
		"ok := True":                         "true, false",
		"ys := [1, 2, 3]":                    "[]float64{",
		"s := 'text'":                        "double quotes",
		"# a remark":                         "starts with //",
		"xs.append(2)":                       "xs = append",
		"fresh = 5":                          "fresh := 1",
		"x * n":                              "float64(n)",
		"func id[T any](v T) T { return v }": "no generics",
		"func (l L) Id[T any](v T) {}":       "no generics",
		"errors.AsType[error](nil)":          "no generics",
		"new(n + 1)":                         "write &x",
		"new(n)":                             "write &x",
		"saddle.FlowSettings{Eps: mdp.Absolute(1)}": "Set Eps inside the embedded field Settings.",
		"new(math.Pi)":      "write &x",
		"new(true)":         "write &x",
		"new(math.Sqrt(2))": "write &x",
		"type In struct{ X int }\ntype Out struct{ In }\nOut{X: 1}": "promoted field",
		`import "slices"`:                 "no generics",
		"slices.Sort(xs)":                 "no generics",
		`for range strings.Lines("a") {}`: "range over a func",
		"lesson.Chek(1, 1, 0)":            "Did you mean Check?",
		"leson.Check(1, 1, 0)":            "Did you mean lesson?",
		"lesson.Check(1, 1, 0).Hnt(``)":   "Did you mean Hint?",
		"lesson.Verdict{Passedd: true}":   "Did you mean Passed?",
		"x, n":                            "Display(a, b)",
		"type L struct{ next *L }\nfunc (*L) f() {}\nnew(L).f()": "plain funcs",
		`"value " + 1`: "fmt.Sprint",
		`import "mdp"`: "github.com/crlkit/lab/crlkit/mdp",
	} {
		ends(t, k.Run(code), "error", "Hint: ", hint)
	}
}
