package mdp

// Continued is a rule that follows Head for some steps, and then a stationary table for ever.
type Continued struct {
	Head  Rule
	Steps int
	Tail  *Markov
	// Unconstrained, if set, replaces Tail on the paths where Head, a Budgeted rule, ends with Enough or with the memory Lost.
	Unconstrained *Markov
}

// Continue returns the policy that follows p for some steps, and then tail.
func (p *Policy) Continue(m *Model, steps int, tail *Markov) *Policy {
	continued := &Policy{Model: m, Rule: &Continued{Head: p.Rule, Steps: steps, Tail: tail}, Steps: steps}
	if p.DescribeMemory != nil {
		continued.DescribeMemory = func(at Situation) string {
			if at.Step > steps && at.Memory == 1 {
				return "unconstrained"
			} else if at.Step > steps {
				return "none"
			}
			return p.DescribeMemory(at)
		}
	}
	return continued
}

// Start implements Rule.
func (c *Continued) Start(state int) []Weight { return c.Head.Start(state) }

// Act implements Rule.
func (c *Continued) Act(at Situation, actions []Weight) ([]Weight, error) {
	if at.Step > c.Steps {
		if at.Memory == 1 && c.Unconstrained != nil {
			return c.Unconstrained.Act(at, actions)
		}
		return c.Tail.Act(at, actions)
	}
	return c.Head.Act(at, actions)
}

// Update implements Rule.
func (c *Continued) Update(at Situation, move Move) int {
	if at.Step > c.Steps {
		return at.Memory
	}
	memory := c.Head.Update(at, move)
	if at.Step < c.Steps {
		return memory
	}
	if b, ok := c.Head.(*Budgeted); ok && c.Unconstrained != nil {
		if slot, ok := b.Timeline.Slot(at.Step+1, move.Next); memory == Lost || ok && int64(memory) >= b.Enough[slot] {
			return 1
		}
	}
	return 0
}
