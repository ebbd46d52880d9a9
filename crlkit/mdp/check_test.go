package mdp_test

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

// refused fails the test unless err is bad input whose message has all the parts.
func refused(t *testing.T, err error, parts ...string) {
	t.Helper()
	if !errors.Is(err, fault.ErrInput) {
		t.Errorf("got %v, want bad input that names %q", err, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not name %q", err, part)
		}
	}
}

func TestBuilderNamesTheFault(t *testing.T) {
	for cause, outcomes := range map[string][]mdp.Outcome{
		"no outcome": nil,
		"sum to 0.9": {{Next: "b", Probability: 0.9}},
		"-0.5":       {{Next: "b", Probability: -0.5}, {Next: "c", Probability: 1.5}},
		"NaN":        {{Next: "b", Probability: math.NaN()}},
		"reward is":  {{Next: "b", Probability: 1, Reward: math.Inf(1)}},
		"fuel is":    {{Next: "b", Probability: 1, Costs: []float64{math.NaN()}}},
		"2 costs":    {{Next: "b", Probability: 1, Costs: []float64{1, 2}}},
	} {
		b := mdp.NewBuilder("fuel")
		b.Add("home", "walk", outcomes...)
		_, err := b.Build()
		refused(t, err, `"home"`, `"walk"`, cause)
	}
	sure := mdp.Outcome{Next: "b", Probability: 1}
	for cause, spoil := range map[string]func(*mdp.Builder){
		"no states":        func(*mdp.Builder) {},
		"the step is 0":    func(b *mdp.Builder) { b.AddAt(0, "a", "go", sure) },
		`state "nowhere"`:  func(b *mdp.Builder) { b.Add("a", "go", sure); b.Tag("goal", "nowhere") },
		`are called "fuel`: func(b *mdp.Builder) { *b = *mdp.NewBuilder("fuel", "fuel"); b.Add("a", "go", sure) },
	} {
		b := mdp.NewBuilder()
		spoil(b)
		_, err := b.Build()
		refused(t, err, cause)
	}
}

func TestExploreKeepsToWhatIsReachable(t *testing.T) {
	counter := mdp.Dynamics{
		Start:   "0",
		Actions: func(string) []string { return []string{"up"} },
		Outcomes: func(state, _ string) []mdp.Outcome {
			n, _ := strconv.Atoi(state)
			return []mdp.Outcome{{Next: strconv.Itoa(min(n+1, 9)), Probability: 1}, {Next: "never", Probability: 0}}
		},
	}
	m := must(mdp.Explore(t.Context(), counter))(t)
	if m.States.Len() != 10 || m.Start.Probabilities["0"] != 1 {
		t.Errorf("states %q, start %v", m.States.All(), m.Start)
	}
	counter.MaxStates = 9
	_, err := mdp.Explore(t.Context(), counter)
	refused(t, err, "more than 9 states")
	counter.Outcomes = func(_, _ string) []mdp.Outcome { return nil }
	_, err = mdp.Explore(t.Context(), counter)
	refused(t, err, `state "0", action "up"`)
	_, err = mdp.Explore(t.Context(), mdp.Dynamics{})
	refused(t, err, "Actions")
}

func filledByHand() *mdp.Model {
	return &mdp.Model{
		States: mdp.Named("a", "b"), Actions: mdp.Named("go"), Signals: []string{"reward"},
		FirstChoice: []int32{0, 1, 2}, FirstOutcome: []int32{0, 2, 3}, Next: []int32{0, 1, 0}, Prob: []float64{0.5, 0.5, 1},
		Action: []int32{0, 0}, Amounts: [][]float64{{1, 2, 3}},
	}
}

func TestBadArraysAreRefusedEvenIfNeverChecked(t *testing.T) {
	compile := func(m *mdp.Model) error {
		_, err := mdp.Problem{Model: m, Start: mdp.From("a"), Horizon: 2}.Compile()
		return err
	}
	if err := compile(filledByHand()); err != nil {
		t.Fatal(err)
	}
	for cause, spoil := range map[string]func(*mdp.Model){
		"no states":          func(m *mdp.Model) { *m = mdp.Model{} },
		"lengths":            func(m *mdp.Model) { m.Prob = m.Prob[:2] },
		"must be sorted":     func(m *mdp.Model) { m.FirstChoice[1] = 7 },
		"no state number 2":  func(m *mdp.Model) { m.Next[1] = 2 },
		"no state number -1": func(m *mdp.Model) { m.Next[1] = -1 },
		"no action number 1": func(m *mdp.Model) { m.Action[1] = 1 },
		"sum to 1.5":         func(m *mdp.Model) { m.Prob[0] = 1 },
		"sum to 0":           func(m *mdp.Model) { m.FirstOutcome[1] = 0 },
		"probability is NaN": func(m *mdp.Model) { m.Prob[0] = math.NaN() },
		"reward is NaN":      func(m *mdp.Model) { m.Amounts[0][2] = math.NaN() },
		`label "goal"`:       func(m *mdp.Model) { m.Tags = map[string][]int32{"goal": {5}} },
		"at step 0": func(m *mdp.Model) {
			m.Stepped, m.FirstChoice = []mdp.StepState{{}}, append(m.FirstChoice, 2)
		},
	} {
		m := filledByHand()
		spoil(m)
		refused(t, compile(m), cause)
		refused(t, m.Check(), cause)

		sound := filledByHand()
		if err := sound.Check(); err != nil {
			t.Fatal(err)
		}
		copied := *sound
		spoil(&copied)
		refused(t, compile(&copied), cause)
	}
	refused(t, compile(filledByHand().WithSignal("fuel", []float64{0, math.Inf(1), 0})), "fuel is +Inf")
}

func TestProblemsThatSayTooLittleOrTheWrongThing(t *testing.T) {
	for cause, spoil := range map[string]func(*mdp.Problem){
		"no model":              func(p *mdp.Problem) { p.Model = nil },
		"--start":               func(p *mdp.Problem) { p.Start = mdp.Start{} },
		`start state "c"`:       func(p *mdp.Problem) { p.Start = mdp.From("c") },
		"sum to 0.5":            func(p *mdp.Problem) { p.Start.Probabilities["a"] = 0.5 },
		"--discount":            func(p *mdp.Problem) { p.Discount = 0 },
		"discount is NaN":       func(p *mdp.Problem) { p.Discount = math.NaN() },
		"discount is 1.1":       func(p *mdp.Problem) { p.Discount = 1.1 },
		"horizon is -1":         func(p *mdp.Problem) { p.Horizon = -1 },
		"--normalize":           func(p *mdp.Problem) { p.Normalize = true },
		`did you mean "reward"`: func(p *mdp.Problem) { p.Reward = "rewrd" },
		`label "goal"`:          func(p *mdp.Problem) { p.Until = "goal" },
		`cost "fuel"`:           func(p *mdp.Problem) { p.Constraints = []mdp.Constraint{mdp.Expected("fuel").AtMost(1)} },
		"budget is NaN":         func(p *mdp.Problem) { p.Constraints = []mdp.Constraint{mdp.Expected("reward").AtMost(math.NaN())} },
		"is on a cycle":         func(p *mdp.Problem) { p.Constraints = []mdp.Constraint{mdp.Anytime("reward").AtMost(1)} },
	} {
		p := mdp.Problem{Model: filledByHand(), Start: mdp.From("a"), Discount: 1}
		spoil(&p)
		_, err := p.Compile()
		refused(t, err, cause)
	}
}

func TestAMissingPolicyIsRefused(t *testing.T) {
	p := mdp.Problem{Model: filledByHand(), Start: mdp.From("a"), Horizon: 2}
	in := must(p.Compile())(t)
	for _, policy := range []*mdp.Policy{nil, {}, {Model: p.Model}, mdp.PolicyFuncs{}.Policy(nil)} {
		_, evaluated := in.Evaluate(t.Context(), policy)
		_, tabulated := in.Tabulate(t.Context(), policy)
		_, visited := in.Visits(t.Context(), policy)
		_, valued := in.Values(t.Context(), policy)
		_, simulated := mdp.Simulate(t.Context(), p, policy, nil)
		_, begun := policy.Begin("a", 1)
		_, asked := policy.Probabilities(1, "a")
		for _, err := range []error{evaluated, tabulated, visited, valued, simulated, begun, asked} {
			refused(t, err, "no policy")
		}
	}
}
