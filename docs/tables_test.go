package docs

import (
	"strings"
	"testing"
)

// Markdown silently pads a short row and truncates a long one, even at a | inside code.
func TestTableRowsMatchTheirHeaders(t *testing.T) {
	for _, path := range listPages(t) {
		expected := 0
		for line := range strings.Lines(prose(t, path)) {
			actual := strings.Count(line, "|") - strings.Count(line, `\|`) - 1
			switch {
			case !strings.HasPrefix(line, "|"):
				expected = 0
			case expected == 0:
				expected = actual
			case actual != expected:
				t.Errorf("%s: this row has %d cells, expected %d:\n%s", path, actual, expected, line)
			}
		}
	}
}
