// Package memlimit carries a solver's memory limit in its context, to the evaluator, which takes no settings.
package memlimit

import (
	"context"
	"math"
)

type key struct{}

// Attach returns a context whose working tables should take at most byteCount bytes.
func Attach(ctx context.Context, byteCount int64) context.Context {
	return context.WithValue(ctx, key{}, byteCount)
}

// GetBytes returns the limit of a context, or +Inf if it has none.
func GetBytes(ctx context.Context) float64 {
	if byteCount, ok := ctx.Value(key{}).(int64); ok {
		return float64(byteCount)
	}
	return math.Inf(1)
}
