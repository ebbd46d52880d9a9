package anytime

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/augment"
)

// solveSeveral solves an instance with a horizon and several budgets. The one with the most ticks
// to spare is kept in rows, which are far cheaper than states, on the product of the others.
func solveSeveral(ctx context.Context, in *mdp.Instance, accounts [][]int, settings mdp.Settings) (solution, error) {
	widest, err := widestAccount(ctx, in, accounts)
	if err != nil {
		return noSolution, err
	}
	others := in.Problem
	others.Horizon, others.Constraints = in.Horizon, nil
	var inRows []mdp.Constraint
	var account []int
	for i, c := range in.Problem.Constraints {
		if slices.Contains(widest, i) {
			inRows, account = append(inRows, c), append(account, len(account))
		} else {
			others.Constraints = append(others.Constraints, c)
		}
	}
	outer, err := others.Compile()
	if err != nil {
		return noSolution, err
	}
	settings.MemoryLimit = max(1, settings.MemoryLimit/2)
	claim, err := augment.Bracket(ctx, outer, settings, func(ctx context.Context, product *mdp.Instance, settings mdp.Settings) (mdp.Claim, error) {
		problem := product.Problem
		problem.Constraints = inRows
		inner, err := problem.Compile()
		if err != nil {
			return mdp.Claim{}, err
		}
		found, err := solveSingle(ctx, inner, account, settings)
		if ctx.Err() != nil {
			err = nil
		}
		return found, err
	})
	if err != nil {
		return noSolution, err
	}
	return newSolution(claim).evaluate(ctx, in)
}

func widestAccount(ctx context.Context, in *mdp.Instance, accounts [][]int) (widest []int, err error) {
	timeline, err := in.Timeline()
	if err != nil {
		return nil, err
	}
	most := int64(math.MinInt64)
	for _, account := range accounts {
		ledger, err := augment.NewLedger(ctx, in, timeline, account, augment.FineBits)
		if err != nil {
			return nil, err
		}
		enough, err := ledger.Enough(ctx, nil)
		if err != nil {
			return nil, err
		}
		start := in.Start[0].Index
		if spare := min(ledger.Budget, ledger.At(enough, 1, start)) - ledger.At(ledger.Need, 1, start); spare > most {
			widest, most = account, spare
		}
	}
	return widest, nil
}
