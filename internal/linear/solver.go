package linear

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/multifrontal"
)

const epsilon = 0x1p-52

// ErrSingular reports a chain whose expected number of steps is beyond the range or the precision of float64.
var ErrSingular = errors.New("a policy takes too many steps to terminate for its totals to be computed in float64")

// ExplainSingular turns ErrSingular into an input error with its remedy, and passes on any other error.
func ExplainSingular(err error) error {
	if errors.Is(err, ErrSingular) && !errors.Is(err, fault.ErrInput) {
		return fault.Input("%w: give a discount below 1 or a horizon", err)
	}
	return err
}

const (
	// directOrder is the number of rows up to which elimination is the fastest method.
	directOrder = 24
	// maxIterativeSteps is the expected number of steps beyond which an iterative solution would lose too many digits.
	maxIterativeSteps = 2e4
	// stepsTolerance is the residual allowed in the expected number of steps, and so their relative error.
	stepsTolerance = 0.25
)

// factorization is an exact subtraction-free elimination.
type factorization interface {
	Solve(b, x []float64)
	SolveTransposed(b, x []float64)
	// Forward sets c so that x[Node] = c[Node] + Σ Entries·x[Columns] for each of the upper rows.
	Forward(b, c []float64)
	// UpperRows lists the rows in reverse order of elimination.
	UpperRows() iter.Seq[multifrontal.UpperRow]
}

// Solver solves the systems of one matrix, and remembers which method suits it as it changes.
type Solver struct {
	// GetPattern, if set, returns a pattern that covers every matrix to come.
	GetPattern func() Digraph

	q *Matrix

	steps        []float64 // by row: about the expected number of steps; nil if the discount bounds it
	stepsKnown   bool      // steps is that of the current matrix
	preferDirect bool
	mayIterate   bool          // elimination is preferred only because the first iterations were slow
	tooDense     bool          // exact factors have proved too expensive
	exact        factorization // of the current matrix, or nil
	rowwise      factors       // exact or, if tooDense, a preconditioner
	analysis     *multifrontal.Analysis
	frontal      multifrontal.Factors

	level       int  // of the preconditioner
	factored    bool // the preconditioner is that of the current matrix
	isExpander  bool
	unshiftable bool // plain sweeps have proved too slow

	residual, correction, shadow []float64
	p, v, t, conditioned         []float64
	zeros, spare                 []float64
	partial                      [][2]float64
}

// NewSolver returns a solver for q, whose chain has the given discount.
func NewSolver(q *Matrix, discount float64) *Solver {
	s := &Solver{q: q, preferDirect: discount < 1 && 1/(1-discount) > maxIterativeSteps}
	if discount == 1 {
		s.steps = []float64{}
	}
	return s
}

// SetMatrix turns the solver to another matrix of the same order, for which it keeps its method and memory.
func (s *Solver) SetMatrix(q *Matrix) {
	s.q = q
	s.Changed()
}

// Changed tells the solver that its matrix has been rewritten.
func (s *Solver) Changed() { s.exact, s.factored, s.stepsKnown = nil, false, false }

// PreferDirect asks for elimination where it is affordable, so that small components of a solution are accurate too.
func (s *Solver) PreferDirect() { s.preferDirect, s.mayIterate = true, false }

// IsDirect reports whether systems are solved by elimination, which needs no initial guess and ignores tolerances.
func (s *Solver) IsDirect() bool { return !s.tooDense && (s.preferDirect || s.q.Len() <= directOrder) }

// Slow reports whether the chain may mix slowly.
func (s *Solver) Slow() bool { return (s.IsDirect() || s.level > 0) && s.q.Len() > directOrder }

// Solve improves x until x = b + Qx holds in every row within tolerance, or within rounding.
func (s *Solver) Solve(ctx context.Context, b, x []float64, tolerance float64) error {
	return s.solve(ctx, false, b, x, tolerance)
}

// SolveTransposed is Solve for x = b + Qᵀx, with the tolerance on the sum over the rows.
func (s *Solver) SolveTransposed(ctx context.Context, b, x []float64, tolerance float64) error {
	return s.solve(ctx, true, b, x, tolerance)
}

func (s *Solver) solve(ctx context.Context, transposed bool, b, x []float64, tolerance float64) error {
	if !slices.ContainsFunc(b, func(entry float64) bool { return entry != 0 }) {
		clear(x) // which an iteration would only approach
		return nil
	}
	for {
		if err := s.factorIfDirect(ctx); err != nil {
			return err
		}
		if s.exact != nil {
			break
		}
		if err := s.refine(ctx, transposed, b, x, tolerance); !errors.Is(err, errSlowConvergence) {
			return err
		}
		s.preferDirect, s.mayIterate = true, !s.isExpander
	}
	if transposed {
		s.exact.SolveTransposed(b, x)
	} else {
		s.exact.Solve(b, x)
	}
	return checkFinite(x)
}

// factorIfDirect sets s.exact if elimination is preferred and affordable.
func (s *Solver) factorIfDirect(ctx context.Context) error {
	if err := s.checkCondition(ctx); err != nil || s.exact != nil || !s.IsDirect() {
		return err
	}
	exact, err := s.eliminate(ctx)
	if err == nil {
		s.exact = exact
	}
	if !errors.Is(err, errTooDense) {
		return err
	}
	if s.mayIterate {
		s.preferDirect, s.mayIterate, s.isExpander = false, false, true
		return s.factorIfDirect(ctx)
	}
	s.tooDense = true
	return nil
}

// checkCondition turns to elimination if an undiscounted chain takes many steps. A small residual then proves little.
func (s *Solver) checkCondition(ctx context.Context) error {
	if s.steps == nil || s.stepsKnown || s.tooDense || s.IsDirect() {
		return ctx.Err()
	}
	s.steps = arrays.Resized(s.steps, s.q.Len())
	err := s.refine(ctx, false, slices.Repeat([]float64{1}, len(s.steps)), s.steps, stepsTolerance)
	if errors.Is(err, errSlowConvergence) || err == nil && floats.Max(s.steps) > maxIterativeSteps {
		s.preferDirect, s.mayIterate = true, err != nil && !s.isExpander
		return nil
	}
	s.stepsKnown = err == nil
	return err
}

func checkFinite(x []float64) error {
	if sum := floats.Sum(x); !(math.Abs(sum) < 1e300) {
		clear(x)
		return ErrSingular
	}
	return nil
}
