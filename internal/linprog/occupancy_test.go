package linprog_test

import (
	"testing"

	"github.com/crlkit/lab/crlkit/envs"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/oracle"
	"github.com/crlkit/lab/internal/testkit"
)

func TestOccupancyHasTheKnownOptimum(t *testing.T) {
	queue := func(discount, service, flow float64) mdp.Problem {
		return mdp.Problem{Model: envs.Queue(envs.QueueConfig{}), Discount: discount, Normalize: true,
			Constraints: []mdp.Constraint{mdp.Expected("service").AtLeast(service), mdp.Expected("flow").AtLeast(flow)}}
	}
	lake := envs.Grid("S...\n.H.H\n...H\nH..G", envs.GridConfig{Slip: 2.0 / 3})
	// Crossing pays 1 at risk 1, and pushing against the edge for ever costs nothing.
	ford := envs.Grid("S~G", envs.GridConfig{})
	halfRisk := []mdp.Constraint{mdp.Expected("risk").AtMost(0.5)}
	// Idling and crashing are cheaper than the trip, but do not reach the goal.
	builder := mdp.NewBuilder()
	builder.Add("home", "idle", mdp.Outcome{Next: "home", Probability: 1})
	builder.Add("home", "crash", mdp.Outcome{Next: "wreck", Probability: 1, Reward: 1})
	builder.Add("home", "go", mdp.Outcome{Next: "goal", Probability: 0.5, Reward: 2}, mdp.Outcome{Next: "home", Probability: 0.5, Reward: 2})
	trip, err := builder.Build()
	if err != nil {
		t.Fatal(err)
	}
	cases := []struct {
		name    string
		problem mdp.Problem
		want    float64
	}{
		{"queue", queue(0.9, 0, 0), 2.9944786678},
		{"queue with other thresholds", queue(0.9, -1, 1), 2.9945261451},
		{"impatient queue", queue(0.5, 0, 0), 2.9976272735},
		{"patient queue", queue(0.99, 0, 0), 2.9865893191},
		{"frozen lake", mdp.Problem{Model: lake, Discount: 1}, 14.0 / 17},
		{"staying for ever", mdp.Problem{Model: ford, Discount: 1, Constraints: halfRisk}, 0.5},
		{"shortest path", mdp.Problem{Model: trip, Start: mdp.From("home"), Discount: 1, Minimize: true, Until: "goal"}, 4},
		{"too short a horizon", mdp.Problem{Model: ford, Horizon: 1}, 0},
		{"discounted horizon", mdp.Problem{Model: ford, Horizon: 2, Discount: 0.5, Constraints: halfRisk}, 0.25},
		{"least risk", mdp.Problem{Model: ford, Discount: 1, Reward: "risk", Minimize: true,
			Constraints: []mdp.Constraint{mdp.Expected("reward").AtLeast(0.3)}}, 0.3},
	}
	var programs []*linprog.Program
	for _, c := range cases {
		lp, err := linprog.OccupancyOf(c.problem)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		programs = append(programs, &lp.Program)
	}
	answers := oracle.Solve(t, programs...)
	for i, c := range cases {
		if answers[i].Status != oracle.Optimal {
			t.Errorf("%s is %s", c.name, answers[i].Status)
		}
		testkit.Close(t, c.name, answers[i].Value, c.want, 1e-10)
	}
	testkit.Close(t, "the queue's price of service", -answers[0].Duals[0], 0.899268, 1e-6)
}
