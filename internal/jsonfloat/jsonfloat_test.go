package jsonfloat

import (
	"encoding/json/v2"
	"math"
	"testing"
)

func TestGetOptionsRoundTrip(t *testing.T) {
	const expected = `[0.5,"Infinity","-Infinity",null]`
	encoded, err := json.Marshal([]any{0.5, math.Inf(1), math.Inf(-1), math.NaN()}, GetOptions())
	if err != nil || string(encoded) != expected {
		t.Fatalf("expected %s, actual %s, error %v", expected, encoded, err)
	}
	var decoded []*float64
	err = json.Unmarshal(encoded, &decoded, GetOptions())
	if err != nil || *decoded[0] != 0.5 || !math.IsInf(*decoded[1], 1) || !math.IsInf(*decoded[2], -1) || decoded[3] != nil {
		t.Errorf("expected the values of %s, actual %v, error %v", expected, decoded, err)
	}
	if err := json.Unmarshal([]byte(`["many"]`), &decoded, GetOptions()); err == nil {
		t.Error("expected an error for a string that is not a number")
	}
}
