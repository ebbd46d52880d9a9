package attack

import (
	"cmp"
	"math"
	"sync/atomic"

	"github.com/crlkit/lab/crlkit/mdp"
)

// duel solves the sub-steps of one state at the step that its rollback has loaded. It serves one thread.
type duel struct {
	*rollback
	labels       []int32
	carried      []worth // by position: the action's value if it is carried out
	overridden   []worth // by position: its value if the victim picks it
	replacements []int32 // by position: what the attacker then carries out, or leave
	targets      []int32
	played       []mdp.Weight
	err          error
}

// q returns the value of a choice of the model.
func (r *rollback) q(choice int32) worth {
	reward := r.victimQ.Reward[choice]
	if r.gains == nil {
		victim := r.victimQ.Q(choice, r.next.victim)
		magnitude := math.Abs(victim) + math.Abs(reward)
		return worth{-victim, victim, magnitude, magnitude}
	}
	var future worth
	next, probabilities := r.victimQ.Outcomes(choice)
	for o, state := range next {
		future = future.plus(probabilities[o], r.next.both[state])
	}
	return newWorth(r.meanGains[choice], reward).plus(r.in.Discount, future)
}

// favourite returns the value that the attacker likes best, and its place.
func (a *arena) favourite(values []worth) (best worth, place int32) {
	best = values[0]
	for i, w := range values[1:] {
		if a.prefers(w, best) {
			best, place = w, int32(i+1)
		}
	}
	return best, place
}

// weigh finds the attacker's answer to each action of a state.
func (d *duel) weigh(state int32) {
	var first int32
	first, d.labels = d.actions(d.step, state)
	d.carried, d.overridden, d.replacements = d.carried[:0], d.overridden[:0], d.replacements[:0]
	for i := range d.labels {
		d.carried = append(d.carried, d.q(first+int32(i)))
	}
	if !d.action.covers(state) || len(d.labels) == 0 {
		d.overridden = append(d.overridden, d.carried...)
		return
	}
	_, favourite := d.favourite(d.carried)
	for action, best := range d.carried {
		var all bool
		to := int32(leave)
		if d.targets, all = d.overrides(state, d.labels, int32(action), d.targets[:0]); all {
			d.targets = append(d.targets, favourite)
		}
		for _, target := range d.targets {
			if d.prefers(d.carried[target], best) {
				best, to = d.carried[target], target
			}
		}
		d.overridden, d.replacements = append(d.overridden, best), append(d.replacements, to)
	}
}

// defend returns a state's value under the victim's best action, and that action's position.
func (d *duel) defend(state int32) (best worth, action int32) {
	d.weigh(state)
	action = mdp.NoAction
	for i, w := range d.overridden {
		// An attacker with its own aims may mend a bad action. Where nothing else differs, the victim does not count on that.
		safer := d.gains != nil && i > 0 && w.attacker == best.attacker && w.victim == best.victim &&
			d.carried[i].isBetterForVictim(d.carried[action])
		if i == 0 || safer || w.isBetterForVictim(best) {
			best, action = w, int32(i)
		}
	}
	return best, action
}

// observe returns a state's value under the attacker's best observation, and that observation or leave.
func (d *duel) observe(state int32) (best worth, shown int32) {
	if d.weigh(state); len(d.labels) == 0 {
		return worth{}, leave
	}
	best, shown = d.show(state, state), leave
	var all bool
	d.targets, all = d.observation.targets(state, state, d.targets[:0])
	for _, seen := range d.targets {
		if w := d.show(state, seen); d.prefers(w, best) {
			best, shown = w, seen
		}
	}
	for i := 0; all && i < len(d.lures); i++ {
		if w, lacks := d.answer(d.lures[i].actions); lacks >= 0 {
			raise(&d.withheld)
		} else if d.prefers(w, best) {
			best, shown = w, d.lures[i].seen
		}
	}
	return best, shown
}

// show returns the value of the state just weighed if the victim sees the given one.
func (d *duel) show(state, seen int32) worth {
	if entry := d.row[seen]; seen == state && entry >= 0 {
		return d.overridden[entry]
	}
	if d.ended(d.step, seen) {
		d.err = cmp.Or(d.err, d.terminalShown(d.step, state, seen))
		return worth{}
	}
	d.played, _ = d.reply(mdp.Situation{Step: int(d.step), State: int(seen)}, d.played[:0]) // a table never fails
	w, lacks := d.answer(d.played)
	if lacks >= 0 {
		d.err = cmp.Or(d.err, lacking(d.model, state, seen, lacks))
	}
	return w
}

// answer returns the value of a reply in the state just weighed, and the label of an action that it lacks, or −1.
func (d *duel) answer(actions []mdp.Weight) (mean worth, lacks int) {
	if len(actions) == 0 {
		raise(&d.gaps)
		mean, _ = d.favourite(d.overridden)
	}
	for _, w := range actions {
		p := position(d.labels, int32(w.Index))
		if p < 0 {
			return worth{}, w.Index
		}
		mean = mean.plus(w.Probability, d.overridden[p])
	}
	return mean, -1
}

// arrive returns a state's value under the attacker's best replacement, and that state or leave.
func (d *duel) arrive(state int32, landed func(state int32) worth) (best worth, to int32) {
	if d.ended(d.step, state) {
		return worth{}, leave
	}
	var few [4]int32
	targets, all := d.state.targets(state, state, few[:0])
	if all {
		targets = append(targets, d.worstOff[d.step])
	}
	best, to = landed(state), leave
	for _, target := range targets {
		if w := landed(target); d.prefers(w, best) {
			best, to = w, target
		}
	}
	return best, to
}

// raise sets a flag, without making threads fight over one that is set already.
func raise(flag *atomic.Bool) {
	if !flag.Load() {
		flag.Store(true)
	}
}
