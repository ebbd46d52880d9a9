package mdp

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	"github.com/crlkit/lab/internal/fault"
)

// ParseConstraint reads one of these forms, in any letter case but for the signal's name:
//
//	E[fuel] <= 3
//	almost-sure[fuel] <= 3
//	anytime[fuel] <= 3
//	P[fuel > 3] <= 0.05
//	P[anytime fuel > 3] <= 5%
//	P[reach hole] <= 0.05
//
// A lower limit has >=, or < inside the brackets of the two chance constraints. P[fuel <= 3] >= 0.95
// is read as its complement. A name with brackets or comparisons goes in double quotes.
func ParseConstraint(text string) (Constraint, error) {
	c, err := parseConstraint(text)
	if err == nil {
		err = c.check()
	}
	if err != nil {
		return Constraint{}, fault.Input("constraint %q: %w", text, err)
	}
	return c, nil
}

func parseConstraint(text string) (Constraint, error) {
	open, end := strings.Index(text, "["), strings.LastIndex(text, "]")
	if open < 0 || end < open {
		return Constraint{}, errors.New("write it like E[fuel] <= 3, almost-sure[fuel] <= 3, anytime[fuel] <= 3 or P[fuel > 3] <= 0.05")
	}
	inside := strings.TrimSpace(text[open+1 : end])
	relation, limit, err := parseComparison(text[end+1:])
	if err != nil {
		return Constraint{}, err
	}
	if relation != "<=" && relation != ">=" {
		return Constraint{}, errors.New("a strict limit may have no best policy: write <= or >=")
	}
	c := Constraint{Lower: relation == ">=", Budget: limit}
	head := strings.TrimSpace(text[:open])
	switch replaced(strings.ToLower(head), "-", "", "_", "", " ", "") {
	case "e":
		c.Kind = KindExpected
	case "almostsure":
		c.Kind = KindAlmostSure
	case "anytime":
		c.Kind = KindAnytime
	case "p":
		if label, ok := parseReach(inside); ok {
			c.Kind, c.Signal = KindReach, label
			return c, nil
		}
		return parseChance(inside, c.Lower, limit)
	default:
		return Constraint{}, fault.Unknown("kind", head, []string{"E", "almost-sure", "anytime", "P"})
	}
	c.Signal, err = parseSignal(inside)
	return c, err
}

// parseReach returns the label of the event "reach LABEL". It rejects "reach time > 3", which compares a signal.
func parseReach(event string) (label string, ok bool) {
	text, ok := cutKeyword(event, "reach")
	if labels := splitUnion(text); labels != nil {
		return AnyOf(labels...), ok
	}
	label, err := parseSignal(text)
	return label, ok && err == nil
}

// parseChance reads the event of P[event] <= probability, or of >= if atLeast.
func parseChance(event string, atLeast bool, probability float64) (Constraint, error) {
	split := strings.LastIndexAny(event, "<>≤≥")
	if split < 0 {
		return Constraint{}, errors.New("compare the cost with a budget inside the brackets, as in P[fuel > 3] <= 0.05, or write P[reach LABEL]")
	}
	relation, budget, err := parseComparison(event[split:])
	if err != nil {
		return Constraint{}, err
	}
	if strict := len(relation) == 1; strict == atLeast {
		return Constraint{}, errors.New("reaching a budget exactly is within it: write P[fuel > 3] <= 0.05, or P[fuel < 3] <= 0.05 for a lower limit")
	}
	c := Constraint{Kind: KindChance, Lower: relation == "<" || relation == ">=", Budget: budget, Risk: probability}
	if atLeast {
		// Fifteen places undo the binary rounding in 1 − 0.95.
		c.Risk, _ = strconv.ParseFloat(strconv.FormatFloat(1-probability, 'f', 15, 64), 64)
	}
	name := strings.TrimSpace(event[:split])
	if rest, ok := cutKeyword(name, "anytime"); ok {
		c.Kind, name = KindAnytimeChance, rest
	}
	c.Signal, err = parseSignal(name)
	return c, err
}

func cutKeyword(name, keyword string) (rest string, ok bool) {
	space := strings.IndexFunc(name, unicode.IsSpace)
	if space < 0 || !strings.EqualFold(name[:space], keyword) {
		return name, false
	}
	return strings.TrimSpace(name[space:]), true
}

func parseComparison(text string) (relation string, number float64, err error) {
	text = replaced(strings.TrimSpace(text), "≤", "<=", "≥", ">=", "−", "-")
	for _, relation := range []string{"<=", ">=", "<", ">"} {
		if rest, ok := strings.CutPrefix(text, relation); ok {
			number, _, err := parseNumber(rest)
			return relation, number, err
		}
	}
	return "", 0, errors.New("the brackets must be followed by <= or >= and a number")
}

// parseNumber reads a decimal, a fraction or a percentage.
func parseNumber(text string) (number float64, percent bool, err error) {
	text = strings.TrimSpace(text)
	digits, percent := strings.CutSuffix(text, "%")
	top, bottom, fraction := strings.Cut(digits, "/")
	number, err = strconv.ParseFloat(strings.TrimSpace(top), 64)
	if fraction && err == nil {
		var divisor float64
		divisor, err = strconv.ParseFloat(strings.TrimSpace(bottom), 64)
		number /= divisor
	}
	if err != nil || !usable(number) {
		return 0, false, fault.Input("%q is not a finite number: write it like 2.5, 1e-3, 1/3 or 5%%", text)
	}
	if percent {
		number /= 100
	}
	return number, percent, nil
}

const signalPunctuation = `[]<>≤≥"`

func parseSignal(text string) (string, error) {
	if name, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return name, nil
	}
	if text == "" || strings.ContainsAny(text, signalPunctuation) {
		return "", errors.New("name one cost inside the brackets, and give each constraint on its own")
	}
	return text, nil
}

func quoteSignal(name string) string {
	_, ambiguous := cutKeyword(name, "anytime")
	if ambiguous || name == "" || name != strings.TrimSpace(name) || strings.ContainsAny(name, signalPunctuation) {
		return strconv.Quote(name)
	}
	return name
}

// replaced applies pairs of old and new text in turn. A strings.Replacer's tables would slow the command's start.
func replaced(text string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return text
}
