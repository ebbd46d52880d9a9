package modelio_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/modelio"
)

const header = "state,action,next,probability,reward\n"

func TestCSV(t *testing.T) {
	m := must(readText(t, "m.csv", `My model
,Next State,idaction,STATE,p,Reward,fuel,comment,step
0,7,go,007,0.333,1,2,fine,
1,NA,go,007,0.333,0,2,,
2,7,wait,NA,100%,0,0,12,
3,007,go,007,0.333,0,2,,
4,007,wait,NA,1/1,5,0,,2
5,,,island,,,,,
`)).Model
	wantOutcomes(t, m, "007 go 007 0.33333333333333 0 2", "007 go 7 0.33333333333333 1 2", "007 go NA 0.33333333333333 0 2", "NA wait 007 1 5 0 at 2", "NA wait 7 1 0 0")
	if got := m.States.All(); !slices.Equal(got, []string{"007", "NA", "island", "7"}) {
		t.Errorf("states %q", got)
	}
	if notes := strings.Join(m.Notes, "\n"); !strings.Contains(notes, "rescaled") || !strings.Contains(notes, `"comment"`) {
		t.Errorf("notes %q", notes)
	}
	_, err := m.FindSignal("comment")
	wantInputError(t, err, `m.csv, line 3: "fine" in column "comment"`)
}

func TestFromFrame(t *testing.T) {
	frame := dataframe.ReadCSV(strings.NewReader(header + "1,go,2,0.123456789,-1\n1,go,1,0.876543211,1e-9\n"))
	wantOutcomes(t, must(modelio.FromFrame(t.Context(), frame)), "1 go 1 0.876543211 1e-09", "1 go 2 0.123456789 -1")
}

func TestALoneCostIsNotTheReward(t *testing.T) {
	problem := must(readText(t, "m.csv", "state,action,next,probability,fuel\na,go,b,1,1\n"))
	problem.Start, problem.Horizon = mdp.From("a"), 1
	_, err := problem.Compile()
	wantInputError(t, err, `no column "reward"`, "--reward")
}

func TestGymnasiumHonoursTerminated(t *testing.T) {
	want := []string{"0 0 0 0.5 1", "0 0 0 (end) 0.25 5", "0 0 1 0.25 0"}
	slices.Sort(want)
	for _, text := range []string{
		`{"1": {"0": [[1.0, 1, 0, true]]}, "0": {"0": [[0.5, 0, 1, false], [0.25, 0, 5, true], [0.25, 1, 0, true]]}}`,
		`[[[[0.5, 0.0, 1, 0], [0.25, "0", 5, "True"], [0.25, 1, 0, 1]]], [[[1, 1, 0, true]]]]`,
	} {
		wantOutcomes(t, must(readText(t, "p.json", text)).Model, want...)
	}
}

const drnHeader = "@type: MDP\n@parameters\n\n@reward_models\ntime\n@nr_states\n2\n@model\n"

func TestDRN(t *testing.T) {
	problem := must(readText(t, "m.drn", `// Exported by storm
@type: MDP
@parameters

@placeholders
$0 : 1/4
@reward_models
 time 
@nr_states
2
@model
state 0 [1, 2] init "a b"
//[x=0]
	action go [10, 20]
		0 : $0
		1 : 3/4
	action go
		1 : 1
state 1 goal
	action __NOLABEL__ [0, 0]
		1 : 1
`))
	m := problem.Model
	wantOutcomes(t, m, "0 go 0 0.25 11 22", "0 go 1 0.75 11 22", "0 go#1 1 1 1 2", "1 0 1 1 0 0")
	if !slices.Equal(m.Signals, []string{"reward", "time"}) || problem.Start.Probabilities["0"] != 1 ||
		!slices.Equal(slices.Sorted(maps.Keys(m.Tags)), []string{"a b", "goal", "init"}) {
		t.Errorf("signals %q, start %v, labels %v", m.Signals, problem.Start, m.Tags)
	}
}

const problemHead = `{"format": "crlkit-problem", "version": 1, "states": ["a"], "actions": ["go"], "signals": ["reward"],` + "\n"

var badFiles = []struct{ name, content, want string }{
	{"m.csv", header, "no rows"},
	{"m.csv", header + "a,go,b,1,0\n\nb,go,a,0.5,0\na,stay,a,1,0\nb,go,b,0.4,0\n", `line 4: state "b", action "go": the probabilities sum to 0.9`},
	{"m.csv", header + "a,go,b,1.5,0\na,go,a,-0.5,0\n", "line 2: state \"a\", action \"go\": the probability is 1.5"},
	{"m.csv", header + "a,go,b,1,inf\n", `line 2: "inf" in column "reward"`},
	{"m.csv", header + "a,go,b,1,0\nTotal,,,1,0\n", `line 3: column "action" is empty`},
	{"m.csv", header + "a,go,b,1,0\nb,,,,10\n", "line 3: state \"b\" has no action here"},
	{"m.csv", header + "1,go,2.0,1,0\n2,go,1,1,0\n", `line 2: state "2.0" has no actions, and looks like state "2"`},
	{"m.csv", header + "home,go,home,1,0\nHome,stay,home,1,0\n", `line 3: state "Home" is never reached`},
	{"m.csv", "step," + header + "0,a,go,b,1,0\n", "line 2: the step is 0"},
	{"m.csv", "step," + header + "1e12,a,go,b,1,0\n", "at most 10000000"},
	{"m.xlsx", "PK", "workbook"},
	{"m.npz", "PK", "not a whole .npz"},
	{"m.json", "", "empty or cut short"},
	{"m.json", "{\"0\": {\"0\":\n[[1, 0, NaN, false]]}}", "line 2: this is not valid JSON"},
	{"m.json", `{"0": {"left": [[1, 0, 0, true]], "left": [[1, 0, 1, true]]}}`, `member "left" occurs twice`},
	{"m.json", "{\"0\": {\"caf\xe9\": [[1, 0, 0, true]]}}", "save the file as UTF-8"},
	{"m.json", `{"0": {"0": [[1, 0, 0]]}}`, "[probability, next, reward, terminated]"},
	{"m.json", `{"0": {"0": [[1, 4, 0, false]]}}`, `state "4", which the file lacks`},
	{"m.json", `{"0": {"0": [[0.5, 0, 0, false]]}}`, "sum to 0.5"},
	{"m.json", `{"0": {"0": [[0.5, 0, 0, true]]}}`, "sum to 0.5"},
	{"m.json", `{"0": {"0": []}, "1": {"0": [[1, 0, 0, false]]}}`, "no outcomes"},
	{"m.json", `{"0": {"0": [[1, null, 0, true]]}}`, "null"},
	{"m.json", `{"0": {"0": [[1, 0, 0, false]]}} {}`, "more follows"},
	{"m.json", strings.Repeat("[", 100_000), "line 1"},
	{"m.json", `{"format": "crlkit-problem", "version": 2, "novelty": 1}`, "update crlkit"},
	{"m.json", `{"format": "crlkit-policy", "version": 1}`, `"crlkit-policy" where "crlkit-problem" is needed`},
	{"m.json", problemHead + `"discont": 0.9}`, `line 2: unknown member "discont"`},
	{"m.json", problemHead + `"discount": "0.9"}`, "must be a number"},
	{"m.json", problemHead + `"transitions": [[0, 0, 0, 1, 1, 0]]}`, "/transitions/0: there is no state"},
	{"m.json", problemHead + `"transitions": [[0, 0, 0, 0, 1, 0]], "discount": 0}`, "the discount is 0"},
	{"m.json", problemHead + `"transitions": [[0, 0, 0, 0, 1, 0]], "start": {"b": 1}}`, `unknown start state "b"`},
	{"m.drn", "@type: CTMC\n", "only an MDP"},
	{"m.drn", "@type: MDP\n@parameters\np q\n", "line 3: the model has parameters"},
	{"m.drn", "@type: MDP\n@nr_states\n99999999999\n", "limit"},
	{"m.drn", drnHeader + "state 0\naction a\n0 : 1\n", "cut short"},
	{"m.drn", drnHeader + "state 0\naction a\n2 : 1\n", "line 11: there is no state 2"},
	{"m.drn", drnHeader + "state 0\naction a\n0 : [0.1, 0.2]\n", "intervals"},
	{"m.drn", drnHeader + "state 0 [1, 2, 3]\n", "one reward for each"},
	{"m.drn", drnHeader + "state 0 [1]\naction a [1, 2]\n", "one reward for each"},
	{"m.drn", drnHeader + "state 0\naction a\n0 : 0.5\nstate 1\n", "line 11: state \"0\", action \"a\": the probabilities sum to 0.5"},
	{"m.drn", drnHeader + "state 0\naction a [2]\n0 : 1\n//crlkit {\"amounts\": [1]}\nstate 1\n", "not the mean"},
}

func TestBadFilesNameTheCause(t *testing.T) {
	for _, bad := range badFiles {
		_, err := readText(t, bad.name, bad.content)
		wantInputError(t, err, bad.name, bad.want)
	}
}

func TestALongLineIsRefused(t *testing.T) {
	_, err := readText(t, "m.drn", strings.Repeat("x", 65<<20))
	wantInputError(t, err, "64 MiB")
}

func TestAttachedCosts(t *testing.T) {
	model := tempFile(t, "m.csv", header+"a,go,b,0.5,0\na,go,end,0.5,0\nb,go,a,1,0\nb,rest,b,1,0\n")
	read := func(costs string) (mdp.Problem, error) {
		return modelio.Read(t.Context(), model, &modelio.Options{CostLabels: []string{"away=b,end"}, CostFiles: []string{tempFile(t, "costs.csv", costs)}})
	}
	m := must(read("Action;State;next;fuel;why\ngo;*;;0,5;driving\n;b;;2;parking\n;;end;10;\n")).Model
	wantOutcomes(t, m, "a go b 0.5 0 1 0.5", "a go end 0.5 0 1 10.5", "b go a 1 0 0 2.5", "b rest b 1 0 1 2")
	for costs, want := range map[string]string{
		"action,fuel\nrset,1\nrests,1\n": `line 2: unknown action "rset"`,
		"state,fuel\nend,1\n":            "never be paid",
		"state,fuel\na,1\na,2\n":         "line 3: line 2 gives",
		"state,away\na,1\n":              "already",
	} {
		_, err := read(costs)
		wantInputError(t, err, "costs.csv", want)
	}
}

func TestReadStart(t *testing.T) {
	m := must(readText(t, "m.csv", header+"a,go,b,1,0\nb,go,c,1,0\n")).Model
	start, rescaled, err := modelio.ReadStart(t.Context(), tempFile(t, "s.csv", "state,probability\na,0.333\nb,0.666\nc,0\n"), m)
	if err != nil || !rescaled || len(start.Probabilities) != 2 || start.Probabilities["a"] < 0.33333 {
		t.Errorf("got %v, %v, %v", start, rescaled, err)
	}
	for text, want := range map[string]string{"a,0.5\n": "sum to 0.5", "a,0.5\nd,0.5\n": `line 3: unknown state "d"`, "a,0.5\na,0.5\n": "line 2 too"} {
		_, _, err := modelio.ReadStart(t.Context(), tempFile(t, "s.csv", "state,probability\n"+text), m)
		wantInputError(t, err, "s.csv", want)
	}
}
