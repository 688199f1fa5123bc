package notes

import (
	"cmp"
	"math"
)

// growth is n!^factorial × e^(rate×n) × n^power × (log n)^logs, constants aside.
type growth struct{ factorial, rate, power, logs float64 }

func (g growth) times(h growth) growth {
	return growth{g.factorial + h.factorial, g.rate + h.rate, g.power + h.power, g.logs + h.logs}
}

func (g growth) to(k float64) growth {
	return growth{g.factorial * k, g.rate * k, g.power * k, g.logs * k}
}

func (g growth) compare(h growth) int {
	return cmp.Or(cmp.Compare(g.factorial, h.factorial), cmp.Compare(g.rate, h.rate),
		cmp.Compare(g.power, h.power), cmp.Compare(g.logs, h.logs))
}

func (g growth) exponential() bool { return g.factorial > 0 || g.rate > 0 }

// ln returns the logarithm of g at n, which unlike g does not overflow.
func (g growth) ln(n float64) float64 {
	lnFactorial, _ := math.Lgamma(n + 1)
	return g.factorial*lnFactorial + g.rate*n + g.power*math.Log(n) + g.logs*math.Log(math.Log2(n+1))
}

// scale is the axis against which excess growth is a slope. Beside an exponential
// a factor of n is noise, so there the axis is the reference's square root.
func (g growth) scale(n float64) float64 {
	if g.exponential() {
		return g.ln(n) / 2
	}
	return math.Log(n)
}
