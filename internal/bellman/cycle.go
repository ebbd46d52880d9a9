package bellman

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/linear"
)

// Cycle is a way to go on for ever that gains reward on each round.
type Cycle struct {
	Nodes   []int32
	Choices []int32   // made at each node
	Times   []float64 // how often, on average, between two visits to the most frequent
}

func (*Cycle) Error() string { return "a cycle gains reward for ever" }

// Total returns what a signal given by choice accrues on one round, or 0 if that is only rounding error.
func (c *Cycle) Total(signal []float64) float64 {
	var sum, size float64
	for i, choice := range c.Choices {
		sum, size = sum+c.Times[i]*signal[choice], size+c.Times[i]*math.Abs(signal[choice])
	}
	if math.Abs(sum) <= 1e-12*size {
		return 0
	}
	return sum
}

// keepEnding undoes the changes since the policy before that keep it from ending.
// If they close a cycle that gains, it undoes all changes and returns that cycle.
func (p *Planner) keepEnding(ctx context.Context, reward []float64, before []int32) error {
	for {
		p.write()
		classes := p.policy.ClosedClasses()
		if len(classes) == 0 {
			return nil
		}
		for _, class := range classes {
			cycle, err := p.cycle(ctx, class)
			if err == nil && cycle.Total(reward) > 0 {
				err = cycle
			}
			if err != nil {
				p.Adopt(before)
				p.Residual = math.Inf(1)
				return err
			}
			p.revert(class, before)
		}
	}
}

func (p *Planner) revert(nodes, before []int32) {
	for _, node := range nodes {
		p.Choice[node] = before[node]
	}
	p.written = false
}

// cycle measures one round of a closed class of the policy held, by cutting it open at its first node.
func (p *Planner) cycle(ctx context.Context, class []int32) (*Cycle, error) {
	slices.Sort(class)
	c := &Cycle{Nodes: class, Times: make([]float64, len(class))}
	var open linear.Matrix
	open.Reset()
	for _, node := range class {
		choice := p.graph.FirstChoice[node] + p.Choice[node]
		c.Choices = append(c.Choices, choice)
		to, prob := p.graph.Outcomes(choice)
		var closing float64
		for o, next := range to {
			if i, _ := slices.BinarySearch(class, next); i > 0 {
				open.Add(int32(i), prob[o])
			} else {
				closing += prob[o]
			}
		}
		open.EndRow(closing)
	}
	start := make([]float64, len(class))
	start[0] = 1
	solver := linear.NewSolver(&open, 1)
	solver.PreferDirect()
	if err := solver.SolveTransposed(ctx, start, c.Times, 0); err != nil {
		return nil, err
	}
	floats.Scale(1/floats.Max(c.Times), c.Times)
	return c, nil
}

// GainingCycle looks, among the nodes that the roots reach, for a cycle that gains reward,
// whether or not a policy that ends could use it. It returns nil if there is none.
func GainingCycle(ctx context.Context, g Graph, reward []float64, roots []int32) error {
	p := NewPlanner(g, 1, nil)
	p.mayLoop, p.rest, p.out = true, make([]int32, g.Nodes()), make([]bool, g.Nodes())
	p.Adopt(slices.Repeat([]int32{None}, g.Nodes()))
	p.KeepTo(roots)
	return p.Solve(ctx, reward, nil)
}
