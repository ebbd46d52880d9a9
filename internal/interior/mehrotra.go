package interior

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/dense"
)

const (
	// maxCorrectors is the number of centrality correctors in an iteration.
	maxCorrectors = 2
	// workOverrun is the factor by which a repair may exceed maxWork, rather than waste the iterations so far.
	workOverrun = 8
	// maxRepairs limits the calls to repairConditioning.
	maxRepairs = 6
	// A direction's error in Ax = b, relative to the largest x, may be errorFraction of the infeasibility
	// or of minAccuracy × the gap, and always roundoffTolerance.
	errorFraction, minAccuracy, roundoffTolerance = 1e-2, 1e-3, 1e-13
	// These limit the conjugate gradient steps for one direction. A repair costs more if it makes sparse constraints dense.
	maxDenseSteps, maxSparseSteps = 6, 12
	// initialMuFactor is the initial x·z as a multiple of the mean |c|.
	initialMuFactor = 10
)

// direction is a change in the primal variables x, the dual variables y and the reduced costs z.
type direction struct {
	x, y, z              []float64
	primalStep, dualStep float64 // the longest steps up to 2 that keep x and z non-negative
	isAccurate           bool
}

func newDirection(lp *standardForm) direction {
	return direction{x: make([]float64, len(lp.c)), y: make([]float64, len(lp.b)), z: make([]float64, len(lp.c))}
}

// iterate is the state of the predictor-corrector method.
type iterate struct {
	lp             *standardForm
	system         *normalEquations
	maxWork        float64
	repairCount    int
	x, z           []float64
	last, trial    direction
	weights        []float64 // x / z
	target         []float64 // the change in x·z that a direction aims at
	primalResidual []float64 // b − Ax
	// dualResidual is c − Aᵀy − z. It is updated by recurrence, since the weights would magnify the rounding error of Aᵀy.
	dualResidual []float64

	mu, initialMu          float64 // the mean of x·z
	infeasibility          float64 // the fraction of the initial primal residual that remains
	primalValue, dualValue float64
	magnitude              float64 // |c| · x
	gap                    float64 // the larger of the relative duality gap and the infeasibility
}

func newIterate(ctx context.Context, lp *standardForm, maxWork float64) (*iterate, error) {
	system, err := newNormalEquations(ctx, lp, maxWork)
	if err != nil {
		return nil, err
	}
	n := len(lp.c)
	it := &iterate{
		lp: lp, system: system, maxWork: workOverrun * maxWork, x: slices.Repeat([]float64{1}, n), z: make([]float64, n),
		last: newDirection(lp), trial: newDirection(lp), weights: make([]float64, n), target: make([]float64, n),
		primalResidual: make([]float64, len(lp.b)), dualResidual: make([]float64, n), infeasibility: 1,
	}
	for _, c := range lp.c {
		it.initialMu += initialMuFactor * math.Abs(c) / float64(n)
	}
	if it.initialMu == 0 {
		it.initialMu = 1
	}
	for j, c := range lp.c {
		it.z[j] = it.initialMu + max(c, 0)
		it.dualResidual[j] = c - it.z[j]
	}
	it.updateMeasures()
	return it, nil
}

func (it *iterate) updateMeasures() {
	lp := it.lp
	lp.multiply(it.x, it.primalResidual)
	floats.SubTo(it.primalResidual, lp.b, it.primalResidual)
	floats.DivTo(it.weights, it.x, it.z)
	magnitude := 0.0
	for j, c := range lp.c {
		magnitude += math.Abs(c) * it.x[j]
	}
	complementarity := dense.Dot(it.x, it.z)
	it.mu, it.primalValue, it.magnitude = complementarity/float64(len(it.x)), dense.Dot(lp.c, it.x), magnitude
	it.gap = max(complementarity/it.getValueScale(), it.infeasibility)
}

// getValueScale returns the amount that gaps are relative to: the objective, unless its terms cancel or vanish.
func (it *iterate) getValueScale() float64 {
	return max(math.Abs(it.primalValue), 1e-4*it.magnitude, 1e-30*it.initialMu)
}

// measureDivergence returns the dual objective relative to the primal one. It grows without limit if the program is infeasible.
func (it *iterate) measureDivergence() float64 {
	return it.dualValue / (it.magnitude + it.infeasibility*it.initialMu*float64(len(it.x)))
}

// isBasic reports whether the last step suggests that x[j] has a positive limit, and z[j] the limit 0.
func (it *iterate) isBasic(j int) bool { return it.last.x[j]/it.x[j] > it.last.z[j]/it.z[j] }

func (it *iterate) getOccupancy() []float64 {
	n := len(it.lp.Source)
	return floats.MulTo(make([]float64, n), it.x[:n], it.lp.scale[:n])
}

func (it *iterate) makeCandidate(policy []float64) Candidate {
	c := Candidate{policy, make([]float64, len(it.lp.Budgets)), make([]bool, len(it.lp.Budgets))}
	for i, k := range it.lp.working {
		slack := len(it.lp.Source) + i
		c.Multipliers[k], c.IsActive[k] = it.z[slack]/it.lp.scale[slack], !it.isBasic(slack)
	}
	return c
}

func (it *iterate) takeStep(ctx context.Context) error {
	err := it.findDirection(ctx)
	for err == nil && !it.last.isAccurate && it.repairCount < maxRepairs {
		if err = it.repairConditioning(ctx); err == nil {
			err = it.findDirection(ctx)
		}
	}
	if err != nil {
		return err
	}
	// A short step stays farther from the boundary.
	damp := func(step float64) float64 { return min(1, step*max(0.9, min(step, 0.999))) }
	d := &it.last
	primalStep, dualStep := damp(d.primalStep), damp(d.dualStep)
	floats.AddScaled(it.x, primalStep, d.x)
	floats.AddScaled(it.z, dualStep, d.z)
	floats.Scale(1-dualStep, it.dualResidual)
	it.dualValue += dualStep * dense.Dot(it.lp.b, d.y)
	it.infeasibility *= 1 - primalStep
	it.updateMeasures()
	return nil
}

// repairConditioning makes all constraints dense rows, and orthogonalizes them against the flow equations.
// If that has been done before, it also orthogonalizes them against each other.
func (it *iterate) repairConditioning(ctx context.Context) (err error) {
	it.repairCount++
	if lp := it.lp; lp.denseCount < len(lp.working) {
		lp = newStandardForm(lp.evaluator, lp.working, lp.scale[:len(lp.Source)], true)
		system, err := newNormalEquations(ctx, lp, it.maxWork)
		if err == nil {
			err = system.factorMatrix(ctx, it.weights)
		}
		if err != nil {
			return err
		}
		it.lp, it.system = lp, system
	}
	it.system.orthogonalize()
	if it.repairCount > 1 {
		if err = it.system.factorMatrix(ctx, it.weights); err == nil {
			err = it.system.decorrelate(ctx, it.x)
		}
	}
	it.updateMeasures()
	return err
}

// findDirection sets it.last to the predictor with its corrections.
func (it *iterate) findDirection(ctx context.Context) error {
	if err := it.system.factorMatrix(ctx, it.weights); err != nil {
		return err
	}
	n, d := len(it.x), &it.last
	accuracy := min(1, max(it.infeasibility, minAccuracy*it.gap))
	tolerance := max(errorFraction*accuracy, roundoffTolerance) * findMaxMagnitude(it.x)
	x, z, target := it.x[:n], it.z[:n], it.target[:n]
	for j := range n {
		target[j] = -x[j] * z[j]
	}
	it.solveNewton(d, tolerance)
	predicted := 0.0
	dx, dz, primalStep, dualStep := d.x[:n], d.z[:n], min(d.primalStep, 1), min(d.dualStep, 1)
	for j := range n {
		predicted += (x[j] + primalStep*dx[j]) * (z[j] + dualStep*dz[j])
	}
	center := it.mu * min(1, math.Pow(predicted/float64(n)/it.mu, 3))
	for j := range n {
		target[j] += center - dx[j]*dz[j]
	}
	it.solveNewton(d, tolerance)
	for i := 0; i < maxCorrectors && d.isAccurate && min(d.primalStep, d.dualStep) < 0.9; i++ {
		it.correctCentrality(center)
		it.solveNewton(&it.trial, tolerance)
		if !it.trial.isAccurate || it.trial.sumSteps() < 1.01*d.sumSteps() {
			break
		}
		it.last, it.trial = it.trial, it.last
	}
	return nil
}

func (d *direction) sumSteps() float64 { return min(d.primalStep, 1) + min(d.dualStep, 1) }

// correctCentrality changes the target so that, after a longer step than it.last permits, each x·z is within a factor of center.
func (it *iterate) correctCentrality(center float64) {
	const factor = 10
	n, low, high := len(it.x), center/factor, center*factor
	x, z, dx, dz, target := it.x[:n], it.z[:n], it.last.x[:n], it.last.z[:n], it.target[:n]
	primalStep, dualStep := min(1, 1.5*it.last.primalStep+0.1), min(1, 1.5*it.last.dualStep+0.1)
	for j := range n {
		switch product := (x[j] + primalStep*dx[j]) * (z[j] + dualStep*dz[j]); {
		case product < low:
			target[j] += low - product
		case product > 2*high:
			target[j] -= high
		case product > high:
			target[j] += high - product
		}
	}
}

// solveNewton sets d to the direction that removes the residuals and changes x·z by the target.
func (it *iterate) solveNewton(d *direction, tolerance float64) {
	n := len(it.x)
	x, z, dx, dz, residual, target := it.x[:n], it.z[:n], d.x[:n], d.z[:n], it.dualResidual[:n], it.target[:n]
	for j := range n {
		dx[j] = (target[j] - x[j]*residual[j]) / z[j]
	}
	maxSteps := maxSparseSteps
	if it.lp.denseCount > 0 {
		maxSteps = maxDenseSteps
	}
	it.system.project(d, it.primalResidual, tolerance, maxSteps)
	primalStep, dualStep := 2.0, 2.0
	for j := range n {
		dz[j] = residual[j] - dz[j]
		if x[j]+primalStep*dx[j] < 0 {
			primalStep = -x[j] / dx[j]
		}
		if z[j]+dualStep*dz[j] < 0 {
			dualStep = -z[j] / dz[j]
		}
	}
	d.primalStep, d.dualStep = primalStep, dualStep
}
