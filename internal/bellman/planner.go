package bellman

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/linear"
)

// Phase is a range of nodes that are alike in who chooses and whether time passes.
type Phase struct {
	Lo, Hi   int
	Minimize bool
	// Instant nodes are not discounted. They must lead only to nodes of phases listed earlier.
	Instant bool
}

// Planner finds optimal stationary policies by policy iteration. It keeps its values and
// choices between calls, so a plan for a slightly different reward starts warm.
type Planner struct {
	Value []float64
	// Choice holds each node's position, or None. Change it only through Adopt.
	Choice []int32
	// Residual is the most that the last backup raised any value, or +Inf if the values have changed since.
	Residual float64
	// Moved is the most that the last backup changed any value, up or down.
	Moved float64

	scale       float64 // the largest magnitude of a value in the last backup
	maxOutcomes int     // of any choice, once known

	graph    Graph
	discount float64
	phases   []Phase

	out     []bool  // by node: left out; nil if none can be
	banned  []int32 // the choices ruled out at other nodes
	masked  []float64
	mayLoop bool    // under total reward: some policy never ends
	rest    []int32 // under total reward, by node: the position that stays on a loop where nothing accrues, or None

	previous      []int32   // under total reward: the policy before the last improvement
	minGain       []float64 // if set, by node: the gain that a change of choice must exceed
	backedUp      []float64
	proposed      []int32
	lead          []float64 // by node: how far the choice proposed is sure to be ahead
	leadsHold     bool      // for the reward being solved for
	order         []int32   // for sweeps in place
	links         []link
	feedbackDelay int // the number of rounds until the next sweep with feedback
	lastChanged   int
	travelling    bool // the changes are a front that moves through the graph
	policy        linear.Matrix
	rows          []int32 // the choices whose rows policy holds
	written       bool    // they are Choice
	earned        []float64
	solver        *linear.Solver
}

// NewPlanner returns a planner for a discount below 1. Without phases, all nodes maximise and take time.
func NewPlanner(g Graph, discount float64, phases []Phase) *Planner {
	n := g.Nodes()
	if phases == nil {
		phases = []Phase{{Lo: 0, Hi: n}}
	}
	p := &Planner{
		Value: make([]float64, n), Choice: make([]int32, n), Residual: math.Inf(1),
		graph: g, discount: discount, phases: phases, backedUp: make([]float64, n), proposed: make([]int32, n), earned: make([]float64, n),
	}
	for node := range p.Choice {
		if g.FirstChoice[node] == g.FirstChoice[node+1] {
			p.Choice[node] = None
		}
	}
	p.solver = linear.NewSolver(&p.policy, discount)
	p.solver.GetPattern = g.Digraph
	return p
}

// Slow reports whether the graph has been found to mix slowly.
func (p *Planner) Slow() bool { return p.solver.Slow() }

// Adopt replaces the policy, which under total reward must be one that this planner has held.
func (p *Planner) Adopt(choice []int32) {
	copy(p.Choice, choice)
	p.written, p.leadsHold = false, false
}

// PreferDirect asks for values and visits that are accurate in their small components too, where that is affordable.
func (p *Planner) PreferDirect() { p.solver.PreferDirect() }

// Solve iterates until no choice can be improved beyond rounding. After each backup it calls enough,
// if set, which may end it early. At discount 1 the error may be a *Cycle. ProveBound certifies the result.
func (p *Planner) Solve(ctx context.Context, reward []float64, enough func() bool) error {
	defer func() { p.minGain = nil }()
	if slices.ContainsFunc(p.phases, func(phase Phase) bool { return phase.Minimize }) {
		return p.solveGame(ctx, reward, enough)
	}
	p.trackLeads()
	// Early policies are not worth evaluating closely. The looseness shrinks, so that this ends as exact iteration does.
	looseness, exact := 0.1, false
	if p.discount == 1 { // a policy that is greedy for arbitrary values may take ages to terminate
		if err := p.Evaluate(ctx, reward, 0); err != nil {
			return err
		}
		exact = true
	}
	previousTotal, hasRegressed := math.Inf(-1), false
	for round, noisyRounds := 0, 0; ; round++ {
		step, err := p.improve(ctx, reward, round >= 4)
		if err != nil || exact && step.Changed == 0 || enough != nil && enough() {
			return err
		}
		tolerance := looseness * step.Moved
		if looseness *= 0.7; p.Slow() { // with factors in hand, more digits cost little
			looseness /= 10
		}
		if step.Changed == 0 && round > 0 || tolerance < epsilon*step.Scale {
			tolerance = 0
		}
		if hasRegressed {
			step.gain = 0
		}
		if stalled, err := p.raiseMinGain(ctx, reward, step, &noisyRounds); stalled || err != nil {
			return p.evaluateOrUndo(ctx, reward, err)
		}
		if err := p.Evaluate(ctx, reward, tolerance); err != nil {
			return p.evaluateOrUndo(ctx, reward, err)
		}
		if exact = tolerance == 0 || p.solver.IsDirect(); exact {
			// Values fall only where sweeps have piled up rounding errors, which a slow chain magnifies.
			total := arrays.Sum(p.Value)
			hasRegressed = hasRegressed || total < previousTotal
			previousTotal = total
		}
	}
}

// evaluateOrUndo ends an iteration with the values of the policy held or, if err says that it cannot be evaluated, of the one before.
func (p *Planner) evaluateOrUndo(ctx context.Context, reward []float64, err error) error {
	if errors.Is(err, linear.ErrSingular) && p.previous != nil {
		p.Adopt(p.previous)
	} else if err != nil {
		return err
	}
	return p.Evaluate(ctx, reward, 0)
}

// raiseMinGain keeps errors in the values from making tied choices alternate. Once the gains are that small
// beside the largest value, each node must gain more than the error of its own expected total |reward|.
// It reports whether even that has failed to end the iteration.
func (p *Planner) raiseMinGain(ctx context.Context, reward []float64, step Step, noisyRounds *int) (stalled bool, err error) {
	const evaluationError, maxNoisyRounds = 1e3 * epsilon, 200
	if step.Changed == 0 || step.gain > evaluationError*step.Scale {
		return false, nil
	}
	if *noisyRounds++; *noisyRounds == 1 {
		return false, nil
	}
	magnitudes := make([]float64, len(reward))
	for choice, amount := range reward {
		magnitudes[choice] = evaluationError * math.Abs(amount)
	}
	p.minGain = arrays.Resized(p.minGain, len(p.Value))
	return *noisyRounds > maxNoisyRounds, p.ValueOf(ctx, magnitudes, p.minGain, 0)
}

// guessGame lets both sides improve at once on rough values. That may go round
// in circles, but it is cheap and mostly ends at the answer.
func (p *Planner) guessGame(ctx context.Context, reward []float64) error {
	for looseness := 0.5; looseness > 1e-4; looseness *= 0.9 {
		step, err := p.Improve(ctx, reward, true)
		if err != nil || step.Changed == 0 || step.Moved <= 1e3*epsilon*step.Scale {
			return err
		}
		if err := p.Evaluate(ctx, reward, looseness*step.Moved); err != nil {
			return err
		}
	}
	return nil
}

// solveGame is Hoffman and Karp's iteration: the maximiser improves only against a best response.
func (p *Planner) solveGame(ctx context.Context, reward []float64, enough func() bool) error {
	if err := p.guessGame(ctx, reward); err != nil {
		return err
	}
	for noisyRounds := 0; ; {
		for noisyReplies := 0; ; {
			if err := p.Evaluate(ctx, reward, 0); err != nil {
				return err
			}
			step := p.backup(reward, true, false)
			stalled, err := p.raiseMinGain(ctx, reward, step, &noisyReplies)
			if err != nil {
				return err
			}
			if step.Changed == 0 || stalled {
				break
			}
		}
		step := p.backup(reward, false, true)
		stalled, err := p.raiseMinGain(ctx, reward, step, &noisyRounds)
		if err != nil || step.Changed == 0 || stalled || enough != nil && enough() {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		// From the value of a best response, sweeps by both sides only raise values, so the policy that they leave is no worse.
		p.relax(reward)
	}
}

// Evaluate sets Value to that of the policy held, within a tolerance on the residual.
func (p *Planner) Evaluate(ctx context.Context, reward []float64, tolerance float64) error {
	p.Residual = math.Inf(1)
	return p.ValueOf(ctx, reward, p.Value, tolerance)
}

// ValueOf improves value to that of the policy held, for any signal given by choice.
func (p *Planner) ValueOf(ctx context.Context, signal, value []float64, tolerance float64) error {
	p.write()
	for node, position := range p.Choice {
		p.earned[node] = 0
		if position != None {
			p.earned[node] = signal[p.graph.FirstChoice[node]+position]
		}
	}
	return p.solver.Solve(ctx, p.earned, value, tolerance)
}

// Visits improves visits to the expected discounted number of times that the policy held is at each node.
func (p *Planner) Visits(ctx context.Context, start, visits []float64, tolerance float64) error {
	p.write()
	// Clearing the guess where the policy never goes leaves the answer exactly 0 there.
	for node, reached := range p.policy.Digraph().Reached(func(node int) bool { return start[node] != 0 }) {
		if !reached {
			visits[node] = 0
		}
	}
	return p.solver.SolveTransposed(ctx, start, visits, tolerance)
}
