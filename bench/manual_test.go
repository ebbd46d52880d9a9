package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// readManual returns the rows of the results table in docs/performance.md, and the text after that table.
func readManual(t *testing.T) (rows []string, remainder string) {
	text, err := os.ReadFile("../docs/performance.md")
	if err != nil {
		t.Fatal(err)
	}
	_, remainder, hasHeader := strings.Cut(string(text), openMarker+"\n\n"+header+"\n")
	table, remainder, _ := strings.Cut(remainder, "\n\n")
	if !hasHeader || !strings.Contains(remainder, closeMarker) {
		t.Fatalf("expected %s, the table's header, its rows and %s", openMarker, closeMarker)
	}
	return strings.Split(table, "\n"), remainder
}

func TestResultsTableHasOneRowForEachCase(t *testing.T) {
	rows, _ := readManual(t)
	cases, err := selected(nil, true)
	if err != nil {
		t.Fatal(err)
	}
	if len(rows) != len(cases) {
		t.Errorf("the table has %d rows, expected %d", len(rows), len(cases))
	}
	duration := regexp.MustCompile(`^[\d.]+ (ns|µs|ms|s|min)\b`)
	for i, c := range cases[:min(len(cases), len(rows))] {
		cells := strings.Split(rows[i], " | ")
		if len(cells) != 7 || cells[0] != "| `"+c.fullName()+"`" || !strings.HasPrefix(cells[1], c.Title) || !duration.MatchString(cells[2]) {
			t.Fatalf("row %d: expected 7 cells, with the name, title and time of %s:\n%s", i+1, c.fullName(), rows[i])
		}
	}
}

func TestEachMissedTargetIsExplained(t *testing.T) {
	rows, remainder := readManual(t)
	var names []string
	for _, row := range rows {
		name := strings.Fields(row)[1]
		names = append(names, name)
		if strings.Contains(row, verdict(false)) && !strings.Contains(remainder, name) {
			t.Errorf("%s misses its target, and the text after the table does not name it", name)
		}
	}
	for _, name := range regexp.MustCompile("`[a-z]+/[^`]+`").FindAllString(remainder, -1) {
		if !slices.Contains(names, name) {
			t.Errorf("the text after the table names %s, which has no row", name)
		}
	}
}
