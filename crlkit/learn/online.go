package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/saddle"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/fault"
)

const (
	mostOnlineNumbers = 1e8  // keeps the tables of a run under 1 GB
	curiosity         = 0.1  // ε² is this over the mean number of visits to a state's actions
	priceStep         = 0.15 // a longer one winds μ up while the learner is still clumsy, and then it stays timid
)

// lagrangianQ is online Q-learning on the Lagrangian, with a gradient step on μ after each episode.
// It meets the model only through Reset and Step, and ends an episode with chance 1−γ at each
// step, so that its plain sums estimate discounted ones.
//
// It keeps a Q table for the reward and one for each cost, and is greedy for their sum at the prices μ.
// That policy is deterministic and so chatters round a budget that binds. The policy reported is
// therefore the mean of its play, in which the k-th episode has the weight k.
type lagrangianQ struct {
	in       *mdp.Instance
	sampler  *mdp.Sampler
	rng      *rand.Rand
	timeline *mdp.Timeline // of the policy, if there is a horizon
	memory   float64       // see stepMemory

	// A slot is a choice, at a step if there is a horizon.
	q              []float64 // by slot, then signal: the reward, and then each cost negated
	visits, played []float64 // by slot

	prices   []float64 // by signal: 1, then μ
	spread   []moments // by signal, of a step's amount
	gains    []float64 // by signal, in this episode
	squares  []float64 // by signal: the sum of the squared gradients of μ
	episodes float64

	step, state int // step is 0 between episodes
}

// moments are a running mean and sum of squared deviations.
type moments struct{ mean, squares float64 }

func (m *moments) add(x float64, count int) {
	deviation := x - m.mean
	m.mean += deviation / float64(count)
	m.squares += deviation * (x - m.mean)
}

func prepareLagrangianQ(_ context.Context, t *task) (starter, error) {
	in, signals := t.in, 1+len(t.in.Limits)
	slots := max(in.Horizon, 1) * len(in.Model.Action)
	switch {
	case t.simulator != nil:
		return nil, fault.Input("lagrangian-q plays episodes of a model, which a simulator lacks: use another method")
	case in.Problem.HasPathConstraints():
		return nil, fault.Input("lagrangian-q takes only constraints on expectations: for anytime and almost-sure ones use --method q-learning")
	case in.Problem.Deterministic:
		return nil, fault.Input("lagrangian-q learns a policy that tosses coins: leave out Deterministic")
	case float64(slots)*float64(signals+2) > mostOnlineNumbers:
		return nil, fault.Input("lagrangian-q needs a table for every step, state and action, and here that exceeds 1 GB: shorten the horizon, or solve the problem")
	}
	if err := checkEnds(in); err != nil {
		return nil, err
	}
	timeline, err := mdp.FullTimeline(in.Horizon, in.Model.States.Len())
	if err != nil {
		return nil, err
	}
	hope := findGreatestReward(in) // the first Q of the reward, which draws the learner to what it has not tried
	return func(source *rand.PCG) learner {
		rng := rand.New(source)
		l := &lagrangianQ{
			in: in, sampler: in.Sampler(rng), rng: rng, memory: stepMemory(in), timeline: timeline,
			q: make([]float64, slots*signals), visits: make([]float64, slots), played: make([]float64, slots),
			prices: make([]float64, signals), spread: make([]moments, signals), gains: make([]float64, signals), squares: make([]float64, signals),
		}
		l.prices[0] = 1
		for slot := range slots {
			l.values(slot)[0] = hope
		}
		return l
	}, nil
}

// findGreatestReward returns the greatest reward in the states that the start reaches, or 0 if that is more.
func findGreatestReward(in *mdp.Instance) (greatest float64) {
	m := in.Model
	nodes := in.StartStates()
	for node := m.States.Len(); node < len(m.FirstChoice)-1; node++ { // those of single steps
		nodes = append(nodes, int32(node))
	}
	for _, node := range bellman.Graph(m.Transitions).Digraph().Postorder(nodes) {
		for _, reward := range m.Amounts[in.Reward][m.FirstOutcome[m.FirstChoice[node]]:m.FirstOutcome[m.FirstChoice[node+1]]] {
			greatest = max(greatest, in.Sign*reward)
		}
	}
	return greatest
}

func (l *lagrangianQ) advance(ctx context.Context, samples int) (int, error) {
	const patience = 1 << 20 // a start may be terminal, and then an episode takes no sample
	for idle := 0; l.sampler.Samples() < samples && idle < patience && ctx.Err() == nil; {
		if l.step == 0 {
			l.step, l.state = 1, l.sampler.Reset()
		}
		if l.sampler.Actions(l.state) == 0 {
			idle++
			l.endEpisode()
		} else if err := l.move(); err != nil {
			return 0, err
		} else {
			idle = 0
		}
	}
	return l.sampler.Samples(), nil
}

// slots returns the range of a state's slots at a step.
func (l *lagrangianQ) slots(step, state int) (lo, hi int) {
	m := l.in.Model
	lo, hi = m.Choices(step, state)
	offset := min(l.in.Horizon, 1) * (step - 1) * len(m.Action)
	return offset + lo, offset + hi
}

func (l *lagrangianQ) values(slot int) []float64 { return l.q[slot*len(l.prices):][:len(l.prices)] }

// move takes one ε-greedy step and learns from it.
func (l *lagrangianQ) move() error {
	lo, hi := l.slots(l.step, l.state)
	slot, visits := l.greedy(lo, hi)
	if u := l.rng.Float64(); u*u*visits < curiosity*float64(hi-lo) {
		slot = lo + l.rng.IntN(hi-lo)
	}
	sample, err := l.sampler.Step(slot - lo)
	if err != nil {
		return err
	}
	l.step, l.state = l.step+1, sample.Next
	l.visits[slot]++
	l.played[slot] += l.episodes + 1
	var ahead []float64
	if !sample.Done() {
		best, _ := l.greedy(l.slots(l.step, l.state))
		ahead = l.values(best)
	}
	rate := (1 + l.memory) / (l.visits[slot] + l.memory)
	values := l.values(slot)
	for k := range values {
		gain := l.in.Sign * sample.Reward
		if k > 0 {
			gain = -l.in.Limits[k-1].Sign * sample.Costs[k-1]
		}
		l.gains[k] += gain
		l.spread[k].add(gain, l.sampler.Samples())
		if ahead != nil {
			gain += l.in.Discount * ahead[k]
		}
		values[k] += rate * (gain - values[k])
	}
	if sample.Done() || l.rng.Float64() >= l.in.Discount {
		l.endEpisode()
	}
	return nil
}

// greedy returns the best slot of a range at the present prices, and the visits to them all.
func (l *lagrangianQ) greedy(lo, hi int) (best int, visits float64) {
	best, most := lo, math.Inf(-1)
	for slot := lo; slot < hi; slot++ {
		var worth float64
		for k, value := range l.values(slot) {
			worth += l.prices[k] * value
		}
		if visits += l.visits[slot]; worth > most {
			best, most = slot, worth
		}
	}
	return best, visits
}

// endEpisode takes an AdaGrad step on each μ, in units of the reward's spread over the cost's.
func (l *lagrangianQ) endEpisode() {
	for i, limit := range l.in.Limits {
		k := i + 1
		overshoot := -l.gains[k] - limit.Budget
		if l.squares[k] += overshoot * overshoot; l.squares[k] > 0 {
			unit := 1.0
			if l.spread[0].squares > 0 && l.spread[k].squares > 0 {
				unit = math.Sqrt(l.spread[0].squares / l.spread[k].squares)
			}
			l.prices[k] = max(0, l.prices[k]+priceStep*unit*overshoot/math.Sqrt(l.squares[k]))
		}
	}
	clear(l.gains)
	l.step, l.episodes = 0, l.episodes+1
}

func (l *lagrangianQ) policy() *mdp.Policy {
	m := l.in.Model
	if l.in.Horizon == 0 {
		return mdp.Stationary(m, l.played)
	}
	table := mdp.NewMarkov(m, l.timeline)
	for step := 1; step <= l.in.Horizon; step++ {
		for state := range m.States.Len() {
			if lo, hi := l.slots(step, state); lo < hi {
				slot, _ := table.Slot(step, state)
				table.Action[slot] = 0
				table.Set(slot, l.played[lo:hi])
			}
		}
	}
	return table.Policy(m)
}

func (l *lagrangianQ) point() saddle.Point { return saddle.Point{Mu: slices.Clone(l.prices[1:])} }
