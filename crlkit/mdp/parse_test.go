package mdp_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/testkit"
)

func TestConstraintTextReadsBack(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"anytime", "anytime x", "a<b", "x]", " x", `"x"`, "`x`", "≤", "−", "fuel used", "", "reach", "reach x", mdp.AnyOf("a", "b > c")})
	rapid.Check(testkit.Seeded(t), func(t *rapid.T) {
		want := mdp.Constraint{
			Kind:   mdp.Kind(rapid.IntRange(0, int(mdp.KindReach)).Draw(t, "kind")),
			Signal: rapid.OneOf(awkward, rapid.String()).Draw(t, "signal"),
			Lower:  rapid.Bool().Draw(t, "lower"),
			Budget: rapid.Float64Range(-1e100, 1e100).Draw(t, "budget"),
		}
		if want.Kind.IsChance() {
			want.Risk = rapid.Float64Range(0, 1).Draw(t, "risk")
		}
		if want.Kind == mdp.KindReach {
			want.Budget = rapid.Float64Range(0, 1).Draw(t, "probability")
		}
		if got, err := mdp.ParseConstraint(want.String()); got != want || err != nil {
			t.Fatalf("%s reads as %#v, %v", want, got, err)
		}
	})
}

func TestConstraintsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]mdp.Constraint{
		"E[fuel]<=3":                     mdp.Expected("fuel").AtMost(3),
		" e [ fuel ] ≥ −1/4 ":            mdp.Expected("fuel").AtLeast(-0.25),
		"Almost_Sure[fuel] <= 1e3":       mdp.AlmostSure("fuel").AtMost(1000),
		"anytime[fuel used] >= 0":        mdp.Anytime("fuel used").AtLeast(0),
		"p[ Reach  deep hole ] <= 5%":    mdp.Reach("deep hole").AtMost(0.05),
		`P[reach "a"|"b"] >= 1`:          mdp.Reach(mdp.AnyOf("a", "b")).AtLeast(1),
		"P[reach time > 3] <= 0.5":       mdp.Chance("reach time", 0.5).AtMost(3),
		"P[fuel > 3] <= 5%":              mdp.Chance("fuel", 0.05).AtMost(3),
		"P[fuel <= 3] >= 0.95":           mdp.Chance("fuel", 0.05).AtMost(3),
		"P[fuel ≥ 3] ≥ 0.9":              mdp.Chance("fuel", 0.1).AtLeast(3),
		"P[ANYTIME fuel < -3] <= 0.5":    mdp.AnytimeChance("fuel", 0.5).AtLeast(-3),
		`P[anytime "a > b" > 3] <= 0.25`: mdp.AnytimeChance("a > b", 0.25).AtMost(3),
	} {
		if got, err := mdp.ParseConstraint(text); got != want || err != nil {
			t.Errorf("%s reads as %v, %v, want %v", text, got, err, want)
		}
	}
}

func TestMalformedConstraintsNameTheRemedy(t *testing.T) {
	for text, remedy := range map[string]string{
		"":                           "write it like",
		"fuel <= 3":                  "write it like",
		"E[fuel] < 3":                "write <= or >=",
		"E[fuel] = 3":                "<= or >=",
		"E[fuel] <= NaN":             "finite number",
		"E[fuel] <= 1/0":             "finite number",
		"E[fuel] <= 2,5":             "finite number",
		"E[] <= 3":                   "name one cost",
		"E[fuel] <= 3, E[wear] <= 2": "on its own",
		"anytim[fuel] <= 3":          `did you mean "anytime"`,
		"P[reach hole] <= 5":         "between 0 and 1",
		"P[reach] <= 0.1":            "P[reach LABEL]",
		"P[fuel] <= 0.1":             "inside the brackets",
		"P[fuel >= 3] <= 0.1":        "P[fuel > 3]",
		"P[fuel > 3] <= 5":           "between 0 and 1",
	} {
		_, err := mdp.ParseConstraint(text)
		refused(t, err, remedy)
	}
}

func TestTolerancesReadBack(t *testing.T) {
	for text, want := range map[string]mdp.Tolerance{"0.01": mdp.Absolute(0.01), "0.1%": mdp.Percent(0.1), "0": {}} {
		if got, err := mdp.ParseTolerance(text); got != want || err != nil || got.String() != text {
			t.Errorf("%s reads as %v, %v", text, got, err)
		}
	}
	_, err := mdp.ParseTolerance("-1%")
	refused(t, err, "negative")
}
