package api

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// maxQuantityBytes bounds a size or a duration as text.
const maxQuantityBytes = 40

// String writes s in the largest binary unit that fits, to one decimal place:
// "512B", "1.5KiB", "256MiB".
func (s Size) String() string {
	if -KiB < s && s < KiB {
		return strconv.FormatInt(int64(s), 10) + "B"
	}
	value, units := float64(s)/1024, []string{"KiB", "MiB", "GiB", "TiB"}
	// From 1023.95 on, a value would be rounded to 1024.
	for len(units) > 1 && max(value, -value) >= 1023.95 {
		value, units = value/1024, units[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + units[0]
}

// ParseSize reads a size such as "256MiB", "256m", "1.5g" or "4096B". Units are
// powers of 1024, in either case. A fraction of a byte is rounded up. A bare
// number and "MB" are refused, since judges disagree about what they mean.
func ParseSize(s string) (Size, error) {
	number, suffix, ok := splitQuantity(s)
	value, isNumber := new(big.Rat).SetString(number)
	if !ok || !isNumber {
		return 0, fmt.Errorf("%.40q is not a size: write one such as 256MiB or 256m", s)
	}
	var unit Size
	switch strings.ToLower(suffix) {
	case "b":
		unit = 1
	case "k", "ki", "kib":
		unit = KiB
	case "m", "mi", "mib":
		unit = MiB
	case "g", "gi", "gib":
		unit = GiB
	case "t", "ti", "tib":
		unit = TiB
	case "":
		return 0, fmt.Errorf("%q needs a unit: write %[2]sMiB, %[2]sKiB or %[2]sB", s, number)
	case "kb", "mb", "gb", "tb":
		return 0, fmt.Errorf("%q could count in 1000s or in 1024s: write %s%siB", s, number, strings.ToUpper(suffix[:1]))
	default:
		return 0, fmt.Errorf("%q has an unknown unit: use B, KiB, MiB, GiB or TiB", s)
	}
	value.Mul(value, big.NewRat(int64(unit), 1))
	bytes := new(big.Int).Quo(value.Num(), value.Denom())
	if !value.IsInt() {
		bytes.Add(bytes, big.NewInt(1))
	}
	if !bytes.IsInt64() {
		return 0, fmt.Errorf("%q is too large", s)
	}
	return Size(bytes.Int64()), nil
}

// ParseDuration reads a duration such as "1.5s", "500ms" or "1m30s". It refuses
// a bare number, which could be seconds or milliseconds, and a negative one.
func ParseDuration(s string) (Duration, error) {
	number, suffix, ok := splitQuantity(s)
	if ok && suffix == "" {
		return 0, fmt.Errorf("%q needs a unit: write %[2]ss or %[2]sms", s, number)
	}
	d, err := time.ParseDuration(number + suffix)
	if suffix == "d" {
		if d, err = time.ParseDuration(number + "h"); d > math.MaxInt64/24 {
			ok = false
		}
		d *= 24
	}
	if !ok || err != nil {
		return 0, fmt.Errorf("%.40q is not a duration: write one such as 1.5s or 500ms", s)
	}
	return Duration(d), nil
}

// splitQuantity parts an unsigned decimal number from what follows it.
func splitQuantity(s string) (number, suffix string, ok bool) {
	if len(s) > maxQuantityBytes {
		return "", "", false
	}
	suffix = strings.TrimLeft(s, "0123456789.")
	number = s[:len(s)-len(suffix)]
	return number, strings.TrimPrefix(suffix, " "), number != ""
}
