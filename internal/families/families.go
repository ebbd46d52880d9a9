// Package families generates seeded, structured models for tests and benchmarks: queues, grids, chains and others
// that mix slowly, unlike random models. It imports no solver.
package families

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/crlkit/lab/crlkit/mdp"
)

// A Family is a class of models with a common structure and randomized parameters.
type Family struct {
	Name       string
	Dimensions int // of the state space: 2 if both sides of a lattice grow with the state count, otherwise 1
	build      func(*builder)
}

// The families. Random is unstructured, and is not in All.
var (
	Queue              = Family{"queue", 1, buildQueue}
	Tandem             = Family{"tandem", 2, buildTandem}
	Overflow           = Family{"overflow", 1, buildOverflow}
	Inventory          = Family{"inventory", 1, buildInventory}
	Machine            = Family{"machine", 1, buildMachine}
	Storage            = Family{"storage", 1, buildStorage}
	FatalGrid3         = Family{"fatal-grid-3", 2, grid{fatalHoles: true}.build}
	FatalGrid4         = Family{"fatal-grid-4", 2, grid{fatalHoles: true, slipsBackward: true}.build}
	HarmlessGrid3      = Family{"harmless-grid-3", 2, grid{}.build}
	HarmlessGrid4      = Family{"harmless-grid-4", 2, grid{slipsBackward: true}.build}
	Lake               = Family{"lake", 2, grid{fatalHoles: true, isLake: true}.build}
	RiverSwim          = Family{"riverswim", 1, buildRiverSwim}
	FavorableGambler   = Family{"favorable-gambler", 1, func(b *builder) { buildGambler(b, 0.51, 0.6) }}
	UnfavorableGambler = Family{"unfavorable-gambler", 1, func(b *builder) { buildGambler(b, 0.4, 0.49) }}
	Ring               = Family{"ring", 1, buildRing}
	Chain              = Family{"chain", 1, buildChain}
	Random             = Family{"random", 1, buildRandom}
)

// All lists the structured families.
var All = []Family{
	Queue, Tandem, Overflow, Inventory, Machine, Storage, FatalGrid3, FatalGrid4, HarmlessGrid3, HarmlessGrid4,
	Lake, RiverSwim, FavorableGambler, UnfavorableGambler, Ring, Chain,
}

// CostStyle is the way in which cost signals are derived from a family's two natural costs.
// Cost k derives from natural cost k mod 2. With at most two costs, both styles give the natural costs.
type CostStyle int

// The cost styles.
const (
	Regional CostStyle = iota // a natural cost restricted to a block of consecutive states
	Dense                     // a natural cost times a random factor in [0.5, 1.5) for each choice
)

// naturalCostCount is the number of costs that each family defines.
const naturalCostCount = 2

// Config selects one model of a family. The family's parameters depend on Seed alone, except where its comment states otherwise.
type Config struct {
	StateCount int // approximate; at least 5
	Seed       uint64
	// Terminating adds terminal states to a family that has none, so that the optimal total reward at discount 1 is finite.
	Terminating bool
	CostCount   int // the number of cost signals; 2 if 0
	CostStyle   CostStyle
}

// FormatCostName returns the name of cost signal index, which is signal index+1 of a generated model.
func FormatCostName(index int) string { return "c" + strconv.Itoa(index) }

// Generate returns a checked model with a start state. Its signals are "reward" and the non-negative costs "c0", "c1" and so on.
func (f Family) Generate(config Config) *mdp.Model {
	b := &builder{Config: config, random: rand.New(rand.NewPCG(config.Seed, 1))}
	f.build(b)
	model := b.finishModel(f.Name)
	if config.CostCount > 0 {
		deriveCosts(model, config)
	}
	return mustCheck(model)
}

// mustCheck returns model, and panics if a generator has made it invalid.
func mustCheck(model *mdp.Model) *mdp.Model {
	if err := model.Check(); err != nil {
		panic(fmt.Sprintf("families: invalid model %s: %v", model.Name, err))
	}
	return model
}

// deriveCosts replaces the natural costs of model by config.CostCount costs of config.CostStyle.
func deriveCosts(model *mdp.Model, config Config) {
	random := rand.New(rand.NewPCG(config.Seed, 2))
	naturalCosts := slices.Clone(model.Amounts[1:])
	model.Signals, model.Amounts = model.Signals[:1], model.Amounts[:1]
	for index := range config.CostCount {
		cost := naturalCosts[index%naturalCostCount]
		blockCount := (config.CostCount - index%naturalCostCount + naturalCostCount - 1) / naturalCostCount
		switch {
		case config.CostStyle == Regional && blockCount > 1:
			cost = restrictToBlock(model, cost, index/naturalCostCount, blockCount)
		case config.CostStyle == Dense && index >= naturalCostCount:
			cost = perturbCost(model, cost, random)
		}
		model.Signals = append(model.Signals, FormatCostName(index))
		model.Amounts = append(model.Amounts, cost)
	}
}

func restrictToBlock(model *mdp.Model, cost []float64, blockIndex, blockCount int) []float64 {
	stateCount := model.States.Len()
	begin := model.FirstOutcome[model.FirstChoice[blockIndex*stateCount/blockCount]]
	end := model.FirstOutcome[model.FirstChoice[(blockIndex+1)*stateCount/blockCount]]
	restricted := make([]float64, len(cost))
	copy(restricted[begin:end], cost[begin:end])
	return restricted
}

func perturbCost(model *mdp.Model, cost []float64, random *rand.Rand) []float64 {
	perturbed := make([]float64, len(cost))
	for choice := range model.Action {
		factor := 0.5 + random.Float64()
		for outcome, end := model.Outcomes(choice); outcome < end; outcome++ {
			perturbed[outcome] = factor * cost[outcome]
		}
	}
	return perturbed
}
