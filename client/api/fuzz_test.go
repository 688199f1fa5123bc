package api

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
	"unicode"
)

func FuzzQuantitiesReadBackAsThemselves(f *testing.F) {
	for _, seed := range []string{"256MiB", "1.5g", "010k", ".", "8388608t", "1 MB", "1m30s", "0.0001ms", "1e3", "-1s", "5\x1b", "NaN", "1.5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		size, sizeErr := ParseSize(text)
		if again, err := ParseSize(fmt.Sprintf("%dB", int64(size))); err != nil || again != size {
			t.Errorf("the size %d reads back as %d, %v", size, again, err)
		}
		if shown, err := ParseSize(size.String()); size < math.MaxInt64/2 && (err != nil || max(shown-size, size-shown) > size/19) {
			t.Errorf("the size %d is shown as %s, %v", size, size, err)
		}
		d, durationErr := ParseDuration(text)
		if again, err := ParseDuration(d.String()); err != nil || again != d {
			t.Errorf("the duration %v reads back as %v, %v", d, again, err)
		}
		for _, err := range []error{sizeErr, durationErr} {
			if err != nil && (len(err.Error()) > 512 || strings.ContainsFunc(err.Error(), unicode.IsControl)) {
				t.Errorf("the error is unfit for a terminal: %q", err)
			}
		}
	})
}

func FuzzMillisecondsSurviveTheWire(f *testing.F) {
	for _, seed := range []string{"1000", "0.5", "1e-9", "1e300", "-3", "null", `"1"`, "9223372036854", "NaN"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var d, again Duration
		if d.UnmarshalJSON(data) != nil {
			return
		}
		sent, err := d.MarshalJSON()
		if err == nil {
			err = again.UnmarshalJSON(sent)
		}
		// A float64 has 53 bits for the 63 of a duration.
		if err != nil || (d-again).Std().Abs() > time.Microsecond+d.Std().Abs()>>50 {
			t.Errorf("%q is %d, travels as %s and arrives as %d, %v", data, d, sent, again, err)
		}
	})
}
