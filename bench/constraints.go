package main

import (
	"fmt"

	"github.com/crlkit/lab/crlkit"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/families"
)

func init() {
	large := newConstraintsCase(families.Tandem, 5000, 100, families.Regional)
	large.Slow = true
	register("constraints",
		newConstraintsCase(families.Tandem, 1000, 30, families.Regional),
		large,
		newConstraintsCase(families.FatalGrid4, 1000, 300, families.Regional),
		newConstraintsCase(families.Chain, 1000, 300, families.Regional),
		newConstraintsCase(families.Storage, 1000, 100, families.Dense),
	)
}

// newConstraintsCase compares with HiGHS on a family at discount 0.99, with a uniform start and feasible budgets.
func newConstraintsCase(family families.Family, stateCount, constraintCount int, style families.CostStyle) Case {
	styleName := map[families.CostStyle]string{families.Regional: "regional", families.Dense: "dense"}[style]
	title := fmt.Sprintf("%s, %s states, %d %s constraints", family.Name, view.Count(stateCount), constraintCount, styleName)
	return besideHiGHS(fmt.Sprint(family.Name, "-", constraintCount), title, 3, func(b *B) mdp.Problem {
		model := family.Generate(families.Config{StateCount: stateCount, Seed: 1, CostCount: constraintCount, CostStyle: style})
		problem, err := families.AddBudgets(b.Ctx, mdp.Problem{Model: model, Discount: 0.99, Start: mdp.Uniform()}, 0.5, crlkit.Solve)
		b.Must(err)
		return problem
	})
}
