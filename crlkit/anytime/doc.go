// Package anytime finds policies that keep their budgets on every path, or with a given probability.
//
// An almost-sure constraint limits the final total of a cost, and an anytime constraint
// every running total. The best policy remembers what is left of each budget, b, and solves
//
//	V_h(s, b) = max over safe a of E[r + γ V_{h+1}(s′, b − c)],
//
// where an action is safe if every outcome leaves enough for some policy to go on.
// The problem is NP-hard, since a knapsack is its case without chance.
//
// With one budget and a horizon, V_h(s, ·) is a rising step function. It is computed as
// a row of cells where costs are whole multiples of a unit, and as a list of corners,
// pruned by a Lagrangian bound, where nothing is random.
//
// A chance constraint and expectation constraints get Lagrange multipliers, and column generation mixes
// the policies that the rows give at those multipliers. Without a horizon the rows end, after enough steps,
// in stationary policies. A budget is enforced only once a relaxation violates it, and
// several that bind go through an explicit augmented model.
//
// Where an exact answer is out of reach, costs are rounded. Rounding up gives a policy that
// is safe as it stands, rounding down gives a bound, and the grid is refined until they are within Eps.
// With Slack the policy for costs rounded down is returned: it is worth at least the
// optimum, and overshoots no budget by more than the slack.
//
// A [Shield] tells any agent which actions are safe.
package anytime
