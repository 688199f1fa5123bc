package notes

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestReferencesAreReadAsPeopleTypeThem(t *testing.T) {
	for want, spellings := range map[growth][]string{
		{}:                         {"O(1)", "1"},
		{logs: 1}:                  {"O(log n)", "O(lg N)", "O(log2(n))", "O(log(n^2))"},
		{power: 0.5}:               {"O(sqrt n)", "O(√n)", "O(n^(1/2))", `O(\sqrt{n})`},
		{power: 1}:                 {"O(n)", " o( N ) ", "Θ(n)", "O(2n + log n)", "O(q)"},
		{power: 1, logs: 1}:        {"O(n log n)", "nlogn", "O(n*log(n))", `$\mathcal{O}(n \log_2 n)$`, "O(n α(n))", "O(n log log n)"},
		{power: 1, logs: 2}:        {"O(n log^2 n)", "O(n log²n)", "O(n (log n)^2)", "O(n log(n)^2)", "O(n log n log n)"},
		{power: 1.5}:               {"O(n sqrt n)", "O(n^1.5)"},
		{power: 2}:                 {"O(n^2)", "O(n²)", "O(n**2)", "O(n·n)", "O(n^2/64)"},
		{power: 2, logs: 1}:        {"O(n^2 log n)"},
		{rate: math.Ln2}:           {"O(2^n)", "O(2ⁿ)"},
		{rate: math.Ln2 / 2}:       {"O(2^(n/2))"},
		{rate: math.Ln2, power: 1}: {"O(n*2^n)", "O(n2^n)", "O(2^n n)"},
		{factorial: 1}:             {"O(n!)"},
	} {
		for _, text := range spellings {
			if got, err := parseReference(text); err != nil || got != want {
				t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
			}
		}
	}
}

func TestBadReferencesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"": "ends too early", "O(n": "ends too early", "O(n))": `unexpected ")"`, "O(n+m)": "both n and m", "O(n2)": "needs ^",
		"O(1/n)": "shrinks", "O(n^n)": "a power", "O(n^9^9^9)": "out of range", strings.Repeat("(", 999): "longer than",
	} {
		if err := CheckComplexity(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// simulate returns in how many of 500 noisy submissions a note is given. cost is the
// shape of the running time; the largest test takes 0.3 to 3 s.
func simulate(reference string, sizes []int64, cost func(n float64) float64, mixed bool) (notes int) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		machine := []struct{ startup, warmUp float64 }{{0.5, 0}, {15, 0}, {60, 100}}[r.IntN(3)]
		tick := []time.Duration{1, time.Millisecond, 4 * time.Millisecond, 10 * time.Millisecond}[r.IntN(4)]
		unit := 300 * math.Pow(10, r.Float64()) / cost(float64(sizes[len(sizes)-1]))
		var samples []Sample
		for _, size := range sizes {
			for i := range 1 + r.IntN(3) {
				work := unit * cost(float64(size))
				if mixed && (i > 0 || r.IntN(5) == 0) {
					work *= r.Float64() // an easy test
				}
				ms := (machine.startup + work + min(machine.warmUp, 3*work)) * math.Exp(0.1*r.NormFloat64())
				if r.IntN(30) == 0 {
					ms *= 2 // a busy neighbour
				}
				samples = append(samples, Sample{size, time.Duration(ms * 1e6).Truncate(tick)})
			}
		}
		if Complexity(reference, samples) != nil {
			notes++
		}
	}
	return notes
}

func power(k float64) func(float64) float64 {
	return func(n float64) float64 { return math.Pow(n, k) }
}

func TestSimulatedSubmissions(t *testing.T) {
	doubling, decades := []int64{1e3, 2e3, 4e3, 8e3, 16e3, 32e3, 64e3}, []int64{10, 100, 1e3, 1e4, 1e5}
	small := []int64{6, 8, 10, 12, 14, 16, 18}
	nLogN := func(n float64) float64 { return n * math.Log(n) }
	for _, c := range []struct {
		name, reference string
		sizes           []int64
		cost            func(float64) float64
		mixed           bool
		least, most     int
	}{
		{"linear", "O(n)", doubling, power(1), false, 0, 0},
		{"linear with easy tests", "O(n)", doubling, power(1), true, 0, 2},
		{"linear over decades", "O(n)", decades, power(1), true, 0, 0},
		{"a log factor", "O(n)", doubling, nLogN, false, 0, 0},
		{"caches", "O(n)", doubling, power(1.25), false, 0, 1},
		{"constant", "O(1)", doubling, power(0), false, 0, 0},
		{"quadratic as allowed", "O(n^2)", doubling, power(2), false, 0, 0},
		{"a factor n on an exponential", "O(2^n)", small, func(n float64) float64 { return n * math.Pow(2, n) }, false, 0, 0},
		{"too few sizes", "O(n)", doubling[:3], power(2), false, 0, 0},
		{"too narrow", "O(n)", []int64{700, 800, 900, 1000}, power(3), false, 0, 0},
		{"quadratic", "O(n)", doubling, power(2), false, 250, 500},
		{"quadratic against n log n", "O(n log n)", doubling, power(2), false, 200, 500},
		{"cubic", "O(n)", doubling, power(3), false, 350, 500},
		{"linear against log", "O(log n)", doubling, power(1), false, 350, 500},
		{"3^n", "O(2^n)", small, func(n float64) float64 { return math.Pow(3, n) }, false, 120, 500},
	} {
		notes := simulate(c.reference, c.sizes, c.cost, c.mixed)
		t.Logf("%s: %d of 500", c.name, notes)
		if notes < c.least || notes > c.most {
			t.Errorf("%s: want %d to %d notes", c.name, c.least, c.most)
		}
	}
}

// The samples are sizes and microseconds, measured on an AMD EPYC guest.
func TestMeasuredPrograms(t *testing.T) {
	for _, c := range []struct {
		name, reference string
		want            bool
		measured        [][2]int64
	}{
		{"C++ quadratic", "O(n log n)", true, [][2]int64{{2000, 2591}, {4000, 6292}, {8000, 22216}, {16000, 83198}, {32000, 328926}}},
		{"C++ quadratic with two sizes above the noise", "O(n)", false, [][2]int64{{5, 1207}, {50, 953}, {500, 1028}, {5000, 9127}, {50000, 816323}}},
		{"C++ std::set", "O(n)", false, [][2]int64{{100, 1194}, {10000, 2881}, {100000, 33165}, {300000, 225504}, {1000000, 1519001}}},
		{"C++ pointer chase", "O(n)", false, [][2]int64{{1000, 1248}, {100000, 4837}, {1000000, 49322}, {3000000, 417929}, {10000000, 2253692}}},
		{"Python quadratic", "O(n)", true, [][2]int64{{10, 48854}, {500, 60203}, {1000, 94469}, {2000, 239638}, {4000, 817309}}},
		{"Python dict", "O(n)", false, [][2]int64{{10, 51366}, {10000, 52107}, {100000, 89627}, {300000, 187547}, {1000000, 630055}}},
	} {
		var samples []Sample
		for _, m := range c.measured {
			samples = append(samples, Sample{m[0], time.Duration(m[1]) * time.Microsecond})
		}
		if note := Complexity(c.reference, samples); (note != nil) != c.want {
			t.Errorf("%s: got %+v", c.name, note)
		} else if note != nil {
			t.Log(note.Message)
		}
	}
}
