// Package knapfile reads published knapsack instances, for tests and benchmarks.
package knapfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/crlkit/lab/crlkit/envs"
	"github.com/crlkit/lab/crlkit/mdp"
)

// Instance is a 0/1 knapsack with one capacity.
type Instance struct {
	Profits, Weights []float64
	Capacity         float64
}

// Read reads Jooken's layout from a file that ends in .in, and otherwise Pisinger's.
func Read(path string) (Instance, error) {
	numbers, err := readNumbers(path)
	if err != nil {
		return Instance{}, err
	}
	stride, capacityAt := 2, 1
	if filepath.Ext(path) == ".in" {
		stride, capacityAt = 3, len(numbers)-1
	}
	if len(numbers) == 0 || len(numbers) < 2+stride*int(numbers[0]) {
		return Instance{}, fmt.Errorf("%s has fewer items than it states", path)
	}
	k := Instance{Capacity: numbers[capacityAt]}
	for item := range int(numbers[0]) {
		k.Profits, k.Weights = append(k.Profits, numbers[2+stride*item]), append(k.Weights, numbers[3+stride*item])
	}
	return k, nil
}

// Problem states the instance as an MDP with an anytime constraint.
func (k Instance) Problem() mdp.Problem {
	return mdp.Problem{Model: envs.Knapsack(k.Profits, k.Weights), Discount: 1, Constraints: []mdp.Constraint{mdp.Anytime("weight").AtMost(k.Capacity)}}
}

// Multi is a 0/1 knapsack with several capacities, and its published optimum.
type Multi struct {
	Profits, Capacities []float64
	Weights             [][]float64
	Optimum             float64
}

// ReadMulti reads a file of problems in OR-Library's layout.
func ReadMulti(path string) ([]Multi, error) {
	numbers, err := readNumbers(path)
	take := func(n int) (taken []float64) {
		taken, numbers = numbers[:n], numbers[n:]
		return taken
	}
	var problems []Multi
	for numbers = numbers[min(1, len(numbers)):]; len(numbers) > 3; {
		head := take(3)
		items, rows := int(head[0]), int(head[1])
		if len(numbers) < (rows+1)*items+rows {
			return nil, fmt.Errorf("%s has fewer items than it states", path)
		}
		k := Multi{Optimum: head[2], Profits: take(items)}
		for range rows {
			k.Weights = append(k.Weights, take(items))
		}
		k.Capacities = take(rows)
		problems = append(problems, k)
	}
	return problems, err
}

// Problem states the instance as an MDP for deterministic policies, with a constraint of one kind for each capacity.
func (k Multi) Problem(kind func(signal string) mdp.Total) mdp.Problem {
	problem := mdp.Problem{Model: envs.Knapsack(k.Profits, k.Weights...), Discount: 1, Deterministic: true}
	for i, capacity := range k.Capacities {
		problem.Constraints = append(problem.Constraints, kind(problem.Model.Signals[1+i]).AtMost(capacity))
	}
	return problem
}

func readNumbers(path string) ([]float64, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var numbers []float64
	for field := range strings.FieldsSeq(string(text)) {
		x, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		numbers = append(numbers, x)
	}
	return numbers, nil
}
