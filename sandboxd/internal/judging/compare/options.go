package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	flagBoth     = "float_tolerance"
	flagAbsolute = "float_absolute_tolerance"
	flagRelative = "float_relative_tolerance"
)

// ParseFlags returns base with the flags of the Kattis default validator laid
// over it. As in that format, args may set each tolerance only once.
func ParseFlags(base api.TokenOptions, args []string) (api.TokenOptions, error) {
	var set []string
	for i := 0; i < len(args); i++ {
		switch flag := args[i]; flag {
		case "case_sensitive":
			base.CaseSensitive = true
		case "space_change_sensitive":
			base.SpaceChangeSensitive = true
		case flagBoth, flagAbsolute, flagRelative:
			if len(set) > 0 && (flag == flagBoth || set[0] == flagBoth || slices.Contains(set, flag)) {
				return base, fmt.Errorf("%s sets a tolerance that an earlier flag has set", flag)
			}
			set = append(set, flag)
			if i++; i == len(args) {
				return base, fmt.Errorf("%s needs a number after it, such as 1e-6", flag)
			}
			value, ok := parseShort([]byte(args[i]))
			if !ok || value < 0 {
				return base, fmt.Errorf("%s needs a finite number of at least 0, not %.40q", flag, args[i])
			}
			if flag != flagRelative {
				base.FloatAbsoluteTolerance = new(value)
			}
			if flag != flagAbsolute {
				base.FloatRelativeTolerance = new(value)
			}
		default:
			return base, fmt.Errorf("unknown flag %.40q: the flags are case_sensitive, space_change_sensitive, %s, %s and %s",
				flag, flagBoth, flagAbsolute, flagRelative)
		}
	}
	return base, CheckOptions(base)
}

// CheckOptions refuses a tolerance that is negative or not finite.
func CheckOptions(options api.TokenOptions) error {
	if err := checkTolerance(flagAbsolute, options.FloatAbsoluteTolerance); err != nil {
		return err
	}
	return checkTolerance(flagRelative, options.FloatRelativeTolerance)
}

func checkTolerance(name string, value *float64) error {
	if value != nil && (*value < 0 || math.IsNaN(*value) || math.IsInf(*value, 0)) {
		return fmt.Errorf("%s must be a finite number of at least 0, not %v", name, *value)
	}
	return nil
}
