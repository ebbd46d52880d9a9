package main

import (
	"math"
	"strings"
	"testing"
)

func TestPrintJSON(t *testing.T) {
	for name, test := range map[string]struct {
		object   fields
		expected string
	}{
		"sorted keys":        {fields{"c": 1, "a": fields{"z": 2, "y": 3}, "b": 4}, `{"a":{"y":3,"z":2},"b":4,"c":1}`},
		"finite numbers":     {fields{"x": []float64{0.1, -2, 1e-7, 1e21}}, `{"x":[0.1,-2,1e-7,1e+21]}`},
		"non-finite numbers": {fields{"x": []float64{math.NaN(), math.Inf(-1)}, "y": math.Inf(1)}, `{"x":[null,"-Infinity"],"y":"Infinity"}`},
		"nil and empty":      {fields{"a": []string(nil), "b": fields(nil), "c": []string{}}, `{"a":null,"b":null,"c":[]}`},
		"unescaped HTML":     {fields{"constraint": "E[a&b] <= 1"}, `{"constraint":"E[a&b] <= 1"}`},
		"invalid UTF-8":      {fields{"file": "caf\xe9.json"}, "{\"file\":\"caf\ufffd.json\"}"},
	} {
		t.Run(name, func(t *testing.T) {
			var actual strings.Builder
			if err := printJSON(&actual, test.object); err != nil || actual.String() != test.expected+"\n" {
				t.Errorf("actual %q, expected %q: %v", &actual, test.expected, err)
			}
		})
	}
}
