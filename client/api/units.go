package api

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Duration is a time.Duration that travels as a number of milliseconds.
type Duration time.Duration

// Std returns d as a time.Duration.
func (d Duration) Std() time.Duration { return time.Duration(d) }

func (d Duration) String() string { return d.Std().String() }

// MarshalJSON writes milliseconds, to the microsecond.
func (d Duration) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(d.Std().Microseconds())/1e3, 'f', -1, 64), nil
}

// UnmarshalJSON reads milliseconds, which may have a fraction.
func (d *Duration) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	ms, err := strconv.ParseFloat(string(data), 64)
	ns := math.Round(ms * float64(time.Millisecond))
	// A value that rounds to nothing must not pass for "use the default".
	if err != nil || math.IsNaN(ns) || math.Abs(ns) >= math.MaxInt64 || (ns == 0 && ms != 0) {
		return fmt.Errorf("%.40s is not a usable number of milliseconds", data)
	}
	*d = Duration(ns)
	return nil
}

// Size is a number of bytes.
type Size int64

// Units of Size.
const (
	KiB Size = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)
