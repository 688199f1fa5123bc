package piston

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxSelectorBytes bounds a version selector.
const maxSelectorBytes = 256

// version is a release: major, minor and patch.
type version [3]int64

func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

func (v version) compare(other version) int { return slices.Compare(v[:], other[:]) }

// after returns the first version that differs from v in its first n parts.
func (v version) after(n int) version {
	if n == 0 {
		return unbounded()
	}
	var next version
	copy(next[:], v[:n])
	next[n-1]++
	return next
}

// unbounded is above every version, since a part has at most 15 digits.
func unbounded() version { return version{1 << 62} }

var toolchainVersion = regexp.MustCompile(`(\d{1,15})(?:\.(\d{1,15}))?(?:\.(\d{1,15}))?`)

// coerce makes a semantic version of a toolchain's own: "21" is 21.0.0, and
// "6.8.0.105" is 6.8.0. Suffixes go, because "*" would not match a pre-release.
func coerce(text string) version {
	var v version
	if match := toolchainVersion.FindStringSubmatch(text); match != nil {
		for i, part := range match[1:] {
			v[i], _ = strconv.ParseInt(part, 10, 64) // a missing part is 0
		}
	}
	return v
}

// span holds the versions from low up to, but without, high.
type span struct{ low, high version }

func (s span) has(v version) bool { return v.compare(s.low) >= 0 && v.compare(s.high) < 0 }

// satisfies reports whether v is in a range of npm's grammar, which is Piston's.
// A range that cannot be read holds no version.
func satisfies(v version, selector string) bool {
	if len(selector) > maxSelectorBytes {
		return false
	}
	found := false
	for alternative := range strings.SplitSeq(selector, "||") {
		all := true
		for _, term := range terms(alternative) {
			s, ok := parseTerm(term)
			if !ok {
				return false
			}
			all = all && s.has(v)
		}
		found = found || all
	}
	return found
}

// terms splits a range into comparisons that must all hold.
func terms(text string) []string {
	words := strings.Fields(text)
	if len(words) == 3 && words[1] == "-" {
		return []string{">=" + words[0], "<=" + words[2]}
	}
	var joined []string
	for i := 0; i < len(words); i++ {
		term := words[i]
		if strings.Trim(term, "<>=~^") == "" && i+1 < len(words) {
			i++
			term += words[i]
		}
		joined = append(joined, term)
	}
	return joined
}

const (
	partPattern  = `(0|[1-9]\d{0,14}|[xX*])`
	labelPattern = `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`
)

var termPattern = regexp.MustCompile(`^(<=|>=|<|>|=|~>|~|\^)?v?` + partPattern +
	`(?:\.` + partPattern + `(?:\.` + partPattern + `(-` + labelPattern + `)?(?:\+` + labelPattern + `)?)?)?$`)

func parseTerm(term string) (span, bool) {
	match := termPattern.FindStringSubmatch(term)
	if match == nil {
		return span{}, false
	}
	var first version
	given := 0
	for ; given < len(first); given++ {
		part, err := strconv.ParseInt(match[2+given], 10, 64)
		if err != nil {
			break // a wildcard, or the end
		}
		first[given] = part
	}
	next := first.after(given)
	if given == len(first) && match[5] != "" {
		// A pre-release lies just below its release, and only releases are matched.
		next = first
	}
	switch match[1] {
	case "<":
		return span{high: first}, true
	case "<=":
		return span{high: next}, true
	case ">":
		return span{next, unbounded()}, true
	case ">=":
		return span{first, unbounded()}, true
	case "~", "~>":
		return span{first, first.after(min(given, 2))}, true
	case "^":
		// Everything up to the first part that is not zero is fixed.
		fixed := min(given, 1)
		for fixed < given && first[fixed-1] == 0 {
			fixed++
		}
		return span{first, first.after(fixed)}, true
	default:
		return span{first, next}, true
	}
}
