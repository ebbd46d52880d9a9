//go:build !amd64

package dense

var hasAVX2, hasAVX512 bool

func addProductAVX2(_, _, _ int, _ *float64, _ int, _ *float64, _ int, _ *float64, _ int)   {}
func addProductAVX512(_, _, _ int, _ *float64, _ int, _ *float64, _ int, _ *float64, _ int) {}
func dotAVX2(_, _ []float64) float64                                                        { return 0 }
func divideAVX2(_ []float64, _, _ float64)                                                  {}
