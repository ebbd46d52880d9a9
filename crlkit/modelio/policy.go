package modelio

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/files"
)

// ReadPolicy reads a policy for a model from crlkit's JSON, or from a CSV file with the columns
// state, action, and perhaps probability and step. States, actions and signals match by label.
// It reports whether rounded probabilities were rescaled.
func ReadPolicy(ctx context.Context, path string, m *mdp.Model) (policy *mdp.Policy, rescaled bool, err error) {
	file, err := files.Open(ctx, path)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	text, draft := bufio.NewReader(file.Text()), newDraft(m)
	if head, _ := text.Peek(64); bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) || files.Ext(path) == ".json" {
		err = draft.readJSON(openJSON(path, text))
	} else {
		err = draft.readCSV(ctx, path, text)
	}
	if err != nil {
		return nil, false, err
	}
	return draft.policy(), draft.rescaled, nil
}

// WritePolicy saves a policy as CSV if the path ends in .csv, which holds only policies
// without memory, and otherwise as JSON. A Markov policy is saved whole. Any other is
// written out for every situation that it can reach in the problem or, if it tracks one budget and
// those are too many, as the bands of that budget in which it plays each action.
func WritePolicy(ctx context.Context, path string, problem mdp.Problem, policy *mdp.Policy) error {
	if policy == nil {
		return fault.Input("there is no policy to write to %s", path)
	}
	if err := cmp.Or(files.Writable(path), checkText(policy.Model)); err != nil {
		return err
	}
	rule := policy.Rule
	if isBanded(rule) {
		policy = &mdp.Policy{Model: policy.Model, Rule: &rationed{policy.Rule, mostListed}, Steps: policy.Steps}
	}
	rules, err := listingOf(ctx, problem, policy)
	if errors.Is(err, errTooLongToList) {
		if files.Ext(path) == ".csv" {
			return fault.Input("the policy has memory, which a CSV file cannot hold: save it as .json")
		}
		return files.Write(ctx, path, func(out io.Writer) error { return writeBanded(out, rule) })
	}
	if err != nil {
		return err
	}
	write := rules.writeJSON
	if files.Ext(path) == ".csv" {
		write = rules.writeCSV
	}
	return files.Write(ctx, path, write)
}
