package minimax

import (
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/crlkit/lab/internal/lp"
)

// solveExact solves the program of solveFloat in integers, and rounds only the solution.
func (p *maximin) solveExact(ctx context.Context) error {
	t := p.newTableau()
	if err := t.optimize(ctx); err != nil {
		return err
	}
	a := p.payoffs
	objective := t.entries[len(t.basic)]
	total := &objective[a.Rows] // of x, and of the duals of A's columns
	if total.Sign() == 0 {
		return lp.ErrNumerical
	}
	divide := func(numerator *big.Int) float64 {
		quotient, _ := new(big.Rat).SetFrac(numerator, total).Float64()
		return quotient
	}
	clear(p.x)
	clear(p.y)
	clear(p.multipliers)
	for row, variable := range t.basic {
		if variable < a.Rows {
			p.x[variable] = divide(&t.entries[row][a.Rows])
		}
	}
	for column, variable := range t.nonbasic {
		switch slack := variable - a.Rows; {
		case slack >= a.Cols:
			p.multipliers[slack-a.Cols] = divide(&objective[column])
		case slack >= 0:
			p.y[slack] = divide(&objective[column])
		}
	}
	return nil
}

// tableau is a condensed simplex tableau with fraction-free pivoting: every entry is over one denominator.
// The last row is the objective, and the last column the right-hand side.
type tableau struct {
	entries         [][]big.Int
	denominator     big.Int
	basic, nonbasic []int // variables: those of x, then the slacks
}

func (p *maximin) newTableau() *tableau {
	const mantissaBits = 53
	a, f := p.payoffs, &p.constraints
	leastExponent := mantissaBits
	for _, entry := range slices.Concat(a.Data, f.Data) {
		_, exponent := math.Frexp(entry)
		leastExponent = min(leastExponent, exponent)
	}
	toInteger := func(x float64) *big.Int {
		exact := big.NewFloat(x)
		integer, _ := exact.SetMantExp(exact, mantissaBits-leastExponent).Int(nil)
		return integer
	}
	shift := toInteger(slices.Max(a.Data))
	shift.Add(shift, big.NewInt(1))

	t := &tableau{entries: make([][]big.Int, a.Cols+f.Cols+1)}
	t.denominator.SetInt64(1)
	for row := range t.entries {
		t.entries[row] = make([]big.Int, a.Rows+1)
	}
	for row := range a.Cols + f.Cols {
		t.basic = append(t.basic, a.Rows+row)
	}
	for j := range a.Cols {
		t.entries[j][a.Rows].SetInt64(1)
	}
	for i := range a.Rows {
		t.nonbasic = append(t.nonbasic, i)
		for j, payoff := range a.Row(i) {
			t.entries[j][i].Sub(shift, toInteger(payoff))
		}
		for k, entry := range f.Row(i) {
			t.entries[a.Cols+k][i].Neg(toInteger(entry))
		}
		t.entries[len(t.basic)][i].SetInt64(-1)
	}
	return t
}

// optimize pivots by Dantzig's rule or, after a degenerate pivot, by Bland's, which cannot cycle.
func (t *tableau) optimize(ctx context.Context) error {
	for degenerate := false; ctx.Err() == nil; {
		column := t.selectColumn(degenerate)
		if column < 0 {
			return nil
		}
		row := t.selectRow(column)
		degenerate = t.entries[row][len(t.nonbasic)].Sign() == 0
		t.pivot(row, column)
	}
	return ctx.Err()
}

// selectColumn returns the entering column, or −1 at the optimum.
func (t *tableau) selectColumn(byIndex bool) int {
	objective, best := t.entries[len(t.basic)], -1
	for column, variable := range t.nonbasic {
		if objective[column].Sign() >= 0 {
			continue
		}
		if best < 0 || byIndex && variable < t.nonbasic[best] || !byIndex && objective[column].Cmp(&objective[best]) < 0 {
			best = column
		}
	}
	return best
}

// selectRow is the ratio test. The program is bounded, since M is positive.
func (t *tableau) selectRow(column int) int {
	var left, right big.Int
	last, best := len(t.nonbasic), -1
	for row, variable := range t.basic {
		if t.entries[row][column].Sign() <= 0 {
			continue
		}
		if best < 0 {
			best = row
		}
		left.Mul(&t.entries[row][last], &t.entries[best][column])
		right.Mul(&t.entries[best][last], &t.entries[row][column])
		if order := left.Cmp(&right); order < 0 || order == 0 && variable < t.basic[best] {
			best = row
		}
	}
	return best
}

func (t *tableau) pivot(row, column int) {
	var left, right big.Int
	pivotRow := t.entries[row]
	for r, entries := range t.entries {
		if r == row {
			continue
		}
		for c := range entries {
			if c != column {
				left.Mul(&entries[c], &pivotRow[column])
				right.Mul(&entries[column], &pivotRow[c])
				entries[c].Quo(left.Sub(&left, &right), &t.denominator)
			}
		}
		entries[column].Neg(&entries[column])
	}
	t.denominator, pivotRow[column] = pivotRow[column], t.denominator
	t.basic[row], t.nonbasic[column] = t.nonbasic[column], t.basic[row]
}
