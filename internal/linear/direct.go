package linear

import (
	"context"
	"errors"
	"math"

	"github.com/crlkit/lab/internal/multifrontal"
)

// The most multiply-adds for each entry of the matrix, and besides those, that each kind of elimination may take.
const (
	rowwiseWork, rowwiseBaseWork           = 6, 1 << 14
	multifrontalWork, multifrontalBaseWork = 2e4, 1e9
)

// planarWork, times the number of rows to the power 1.5, is several times the work on a grid. Denser factors mark an expander.
const planarWork = 60

// eliminate factors the matrix exactly, or fails with errTooDense. Row-wise elimination suits chains that are nearly
// acyclic or one-dimensional. Once it has proved slow, a multifrontal one takes over, whose ordering is reused.
func (s *Solver) eliminate(ctx context.Context) (factorization, error) {
	if s.analysis == nil {
		err := s.rowwise.factor(ctx, s.q, fill{width: math.MaxInt}, rowwiseWork*len(s.q.Entry)+rowwiseBaseWork)
		if !errors.Is(err, errTooDense) {
			return &s.rowwise, err
		}
		s.rowwise = factors{}
	}
	err := multifrontal.ErrPattern
	if s.analysis != nil {
		err = s.frontal.Factor(ctx, s.analysis, s.q.Rows, s.q.Leak)
	}
	for errors.Is(err, multifrontal.ErrPattern) {
		if err = s.analyze(ctx); err == nil {
			err = s.frontal.Factor(ctx, s.analysis, s.q.Rows, s.q.Leak)
		}
	}
	switch {
	case errors.Is(err, multifrontal.ErrTooDense):
		return nil, errTooDense
	case errors.Is(err, multifrontal.ErrSingular):
		return nil, ErrSingular
	}
	return &s.frontal, err
}

// analyze orders the matrix. When its pattern first outgrows an ordering, it tries the pattern of all matrices to come.
func (s *Solver) analyze(ctx context.Context) (err error) {
	const maxWorkRatio, analysisWorkPerRow = 3, 1e4
	if getPattern := s.GetPattern; s.analysis != nil && getPattern != nil {
		s.GetPattern = nil
		pattern := getPattern()
		maxWork := maxWorkRatio*s.analysis.Work + analysisWorkPerRow*float64(s.q.Len())
		if analysis, err := multifrontal.Analyze(ctx, pattern.First, pattern.To, maxWork); err == nil {
			s.analysis = analysis
			return nil
		}
	}
	maxWork := multifrontalWork*float64(len(s.q.Entry)) + multifrontalBaseWork
	if s.mayIterate && s.analysis == nil {
		maxWork = planarWork*math.Pow(float64(s.q.Len()), 1.5) + analysisWorkPerRow*float64(s.q.Len())/4
	}
	s.analysis, err = multifrontal.Analyze(ctx, s.q.First, s.q.Column, maxWork)
	return err
}
