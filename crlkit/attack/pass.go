package attack

import (
	"cmp"

	"github.com/crlkit/lab/internal/parallel"
)

const pieceStates = 4096

// pass backs up whole steps of a rollback, on all cores.
type pass struct {
	*rollback
	layer  []int32 // the states of the step
	pieces []*piece
	landed columns // by state: the values after any state attack
	chosen []int32 // by state: the defense's action
}

// piece is the share of a step that one thread takes at a time.
// Its states in which one side alone has a say go straight to the Bellman kernel.
type piece struct {
	duel
	quiet, seized, disputed []int32 // states where the attacker has no say over the action, all of it, or some
	exposed, movable        []int32 // states that it may replace: at any step by the victim's worst, or otherwise
	nodes, choice           []int32
	worst                   int32 // the state that it likes best
}

func newPass(r *rollback) *pass {
	count := r.model.States.Len()
	return &pass{rollback: r, landed: r.newColumns(count), chosen: make([]int32, count)}
}

// backUp finds the values of the step loaded, in the timeline's order.
func (p *pass) backUp(values columns) (err error) {
	layer, first := p.timeline.At(int(p.step))
	fresh := len(layer) != len(p.layer) || &layer[0] != &p.layer[0]
	p.layer = layer
	used := parallel.Pieces(len(layer), pieceStates)
	for len(p.pieces) < used {
		p.pieces = append(p.pieces, &piece{rollback: p.rollback})
	}
	parallel.Ranges(len(layer), pieceStates, func(i, lo, hi int) {
		if fresh {
			p.pieces[i].sort(layer[lo:hi])
		}
		if p.defending {
			p.defend(p.pieces[i])
		} else {
			p.follow(p.pieces[i])
		}
		p.keep(p.pieces[i], layer[lo:hi], values.slice(lo, hi), first+lo)
	})
	if p.state.used() {
		p.move(values)
	}
	for _, w := range p.pieces[:used] {
		err = cmp.Or(err, w.err)
	}
	return err
}

func (w *piece) sort(states []int32) {
	w.quiet, w.seized, w.disputed, w.exposed, w.movable = w.quiet[:0], w.seized[:0], w.disputed[:0], w.exposed[:0], w.movable[:0]
	for _, state := range states {
		switch armed := w.action.covers(state) || w.observation.covers(state); {
		case !armed && (w.gains == nil || !w.defending):
			w.quiet = append(w.quiet, state)
		case w.gains == nil && w.action.total(state):
			w.seized = append(w.seized, state)
		default:
			w.disputed = append(w.disputed, state)
		}
		switch {
		case !w.state.covers(state):
		case w.gains == nil && len(w.model.Stepped) == 0 && w.state.total(state) && !w.ended(1, state):
			w.exposed = append(w.exposed, state)
		default:
			w.movable = append(w.movable, state)
		}
	}
}

// best gives each of the states the value of its best or worst action, and returns the actions.
func (p *pass) best(w *piece, states []int32, minimize bool) []int32 {
	nodes := states
	if len(p.model.Stepped) > 0 {
		w.nodes = w.nodes[:0]
		for _, state := range states {
			w.nodes = append(w.nodes, int32(p.model.Node(int(p.step), int(state))))
		}
		nodes = w.nodes
	}
	if len(w.choice) < len(states) {
		w.choice = make([]int32, 2*len(states))
	}
	sweep := p.victimQ
	sweep.Minimize = minimize
	sweep.States(states, nodes, p.next.victim, p.landed.victim, w.choice)
	return w.choice[:len(states)]
}

// defend lets the victim pick its best action.
func (p *pass) defend(w *piece) {
	for i, action := range p.best(w, w.quiet, false) {
		p.chosen[w.quiet[i]] = action
	}
	for i, action := range p.best(w, w.seized, true) {
		p.chosen[w.seized[i]] = min(action, 0) // all of the victim's actions tie
	}
	for _, state := range w.disputed {
		value, action := w.defend(state)
		p.landed.set(int(state), value)
		p.chosen[state] = action
	}
}

// follow lets the victim play its table.
func (p *pass) follow(w *piece) {
	m, step, row := p.model, int(p.step), p.row
	for _, state := range w.quiet {
		node := m.Node(step, int(state))
		switch choice := m.FirstChoice[node] + row[state]; {
		case row[state] < 0 || choice >= m.FirstChoice[node+1]: // a table may act where the problem has ended
			value, _ := w.observe(state)
			p.landed.set(int(state), value)
		case p.gains == nil:
			p.landed.victim[state] = p.victimQ.Q(choice, p.next.victim)
		default:
			p.landed.set(int(state), p.q(choice))
		}
	}
	p.best(w, w.seized, true)
	for _, state := range w.disputed {
		value, _ := w.observe(state)
		p.landed.set(int(state), value)
	}
}

// keep stores the values and actions of states that begin at a slot, and finds the one that the attacker likes best.
func (p *pass) keep(w *piece, states []int32, kept columns, slot int) {
	if lo, hi := int(states[0]), int(states[len(states)-1])+1; hi-lo == len(states) {
		landed := p.landed.slice(lo, hi)
		copy(kept.victim, landed.victim)
		copy(kept.both, landed.both)
		if p.defending {
			copy(p.table.Action[slot:], p.chosen[lo:hi])
		}
		if p.state.used() {
			w.worst = int32(lo) + p.favouriteOf(landed)
		}
		return
	}
	for i, state := range states {
		if kept.set(i, p.landed.at(int(state))); p.defending {
			p.table.Action[slot+i] = p.chosen[state]
		}
	}
}

func (a *arena) favouriteOf(values columns) int32 {
	place, best := 0, values.at(0)
	for i, victim := range values.victim {
		if (victim < best.victim || values.both != nil) && a.prefers(values.at(i), best) {
			place, best = i, values.at(i)
		}
	}
	return int32(place)
}

// move lets the attacker replace states. With that power the timeline covers them all.
func (p *pass) move(values columns) {
	landed := func(state int32) worth { return p.landed.at(int(state)) }
	worst := p.pieces[0].worst
	for _, w := range p.pieces[1:] {
		if p.prefers(landed(w.worst), landed(worst)) {
			worst = w.worst
		}
	}
	p.worstOff[p.step] = worst
	parallel.Each(len(p.pieces), func(i int) {
		least := p.landed.victim[worst]
		for _, state := range p.pieces[i].exposed {
			if least < values.victim[state] {
				values.victim[state] = least
			}
		}
		for _, state := range p.pieces[i].movable {
			value, _ := p.pieces[i].arrive(state, landed)
			values.set(int(state), value)
		}
	})
}
