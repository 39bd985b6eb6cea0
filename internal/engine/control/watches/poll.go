package watches

import (
	"context"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Poll is for what no watch reports, such as the arrival of a kind. It calls done until that
// returns true, or ctx ends. Before each call comes a pause, which doubles up to longest.
func Poll(ctx context.Context, longest time.Duration, done func() bool) error {
	pauses := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: math.MaxInt, Cap: longest}
	return pauses.DelayFunc().Until(ctx, false, true, func(context.Context) (bool, error) { return done(), nil })
}

// KindPause is the longest pause between two looks for a kind.
const KindPause = 5 * time.Second
