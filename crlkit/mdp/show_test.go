package mdp_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/crlkit/lab/crlkit/envs"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/fault"
)

// ford pays 1 for crossing the hazard, which a budget allows in a share of the episodes.
func ford(t *testing.T, horizon int, budget float64) *mdp.Result {
	t.Helper()
	result, err := occupancy.Solve(t.Context(), mdp.Problem{
		Model: envs.Grid("S~G", envs.GridConfig{}), Discount: 1, Horizon: horizon,
		Constraints: []mdp.Constraint{mdp.Expected("risk").AtMost(budget)},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantWords(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("%q is missing from\n%s", phrase, text)
		}
	}
}

func frameText(frame dataframe.DataFrame) string { return view.FrameTable(frame).Limit(99).String() }

func TestResultShowsItsEvidence(t *testing.T) {
	timed := ford(t, 2, 0.25)
	wantWords(t, timed.String(), "Result: optimal", "value 0.25 bound 0.25", "terminal states r0c2", "E[risk] <= 0.25 0.25 met 1", "1 r0c0 up (0.75), right (0.25)")
	wantWords(t, frameText(timed.Frame()), "step state action probability 1 r0c0 up 0.75 1 r0c0 right 0.25", "2 r0c1 right 1")
	wantWords(t, timed.Problem.String(), "maximise reward, discount 1, horizon 2", "start r0c0")
	wantWords(t, frameText(timed.Problem.Model.Frame()), "state action next probability reward risk", "r0c1 right r0c2 1 1 0")

	coin := ford(t, 0, 0.25) // staying for ever needs a coin tossed once
	wantWords(t, coin.String(), "with memory", "state memory action")
	wantWords(t, coin.Policy.String(), "r0c1")

	infeasible := ford(t, 2, -1)
	wantWords(t, infeasible.String(), "Result: infeasible", "best achievable alone E[risk] <= -1 0")
	if text := infeasible.HTML(); strings.Contains(text, "NaN") || !errors.Is(infeasible.PlotPolicy().Err(), fault.ErrInput) {
		t.Errorf("a result without a policy shows as %s", text)
	}
}

func TestEveryPlotDraws(t *testing.T) {
	queue, err := occupancy.Solve(t.Context(), mdp.Problem{Model: envs.Queue(envs.QueueConfig{}), Discount: 0.9}, nil)
	if err != nil {
		t.Fatal(err)
	}
	timed, coin := ford(t, 2, 0.25), ford(t, 0, 0.25)
	simulation, err := mdp.Simulate(t.Context(), timed.Problem, ford(t, 2, 1).Policy, &mdp.SimulationSettings{Episodes: 3})
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, simulation.String(), "episodes 3", "risk 1 0 1 1", "3 2 r0c1 right r0c2 1 0")
	for want, figure := range map[string]*view.Figure{
		">queue<": queue.Problem.Model.Plot(), ">probability<": queue.PlotPolicy(), "are 0 throughout": queue.Policy.Plot(),
		">Value by state<": queue.PlotValues(), ">G<": timed.Problem.Model.Plot(), "at step 2": timed.Policy.PlotAt(2),
		">expected visits<": coin.PlotPolicy(), ">value<": timed.PlotValues(),
		"E[risk] &lt;= 0.25": simulation.PlotRunning("risk"), ">episode 3<": simulation.PlotRoutes(),
	} {
		if svg, err := figure.SVG(); err != nil || !strings.Contains(string(svg), want) {
			t.Errorf("%s lacks %s (%v)", figure, want, err)
		}
	}
	if got := timed.Problem.Model.Cells("r0c2", "done", "r1c", "~"); !reflect.DeepEqual(got, []view.Cell{{Col: 2}, {Col: 1}}) {
		t.Errorf("cells are %v", got)
	}
}

func TestLargeResultNamesOnlyTheStatesThatItShows(t *testing.T) {
	m, named := envs.Garnet(envs.GarnetConfig{States: 50_000, Actions: 1, Outcomes: 1}), 0
	m.States = mdp.Computed(m.States.Len(), func(int) string { named++; return "s" })
	result := mdp.Result{Problem: mdp.Problem{Model: m}, Policy: mdp.Stationary(m, m.Prob)}
	if wantWords(t, result.HTML()+m.HTML(), "50,000 rows"); named > 50 {
		t.Errorf("showing it named %d states", named)
	}
}
