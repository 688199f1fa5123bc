package piston

import (
	"strings"
	"testing"
)

// selections lists selectors by whether they hold 3.11.2.
func selections() map[bool][]string {
	return map[bool][]string{
		true: {
			"*", "x", "3", "3.x", "3.X.x", "3.*", "3.11", "3.11.2", "v3.11.2", "=3.11.2", " 3.11.2 ", "3.11.2+build.1",
			"^3", "^3.9.4", "^3.11.2-rc.1", "~3", "~3.11", "~3.11.1", "~> 3.11", ">=3.10", ">= 3.10 < 4", ">3.10", ">2",
			"<=3", "<=3.11", "<3.12", ">3.11.2-rc.1", "2 || 3", "3.9 - 3.11", "2 - 3", ">=*",
		},
		false: {
			"2", "3.1", "3.10.0", "3.11.3", "3.11.2-rc.1", "^2", "^3.12", "^0", "~3.10", "~3.11.3", ">3", ">3.11", "<3",
			"<3.11", "<=3.11.2-rc.1", ">=3 <3.11.2", "2 || 4", "3.9 - 3.11.1", ">*", "<*",
			"latest", "3.11.2.0", "03", "3.", ">=", "3, 4", "3 || what", "99999999999999999999", strings.Repeat("3 ", 200),
		},
	}
}

func TestSelectorsMatchAsNpmRangesDo(t *testing.T) {
	for want, selectors := range selections() {
		for _, selector := range selectors {
			if got := satisfies(version{3, 11, 2}, selector); got != want {
				t.Errorf("3.11.2 in %q: %v, want %v", selector, got, want)
			}
		}
	}
}

func TestCaretFixesUpToTheFirstPartThatIsNotZero(t *testing.T) {
	for selector, edge := range map[string][2]version{
		"^0.2.3": {{0, 2, 9}, {0, 3, 0}}, "^0.0.3": {{0, 0, 3}, {0, 0, 4}},
		"^0.0": {{0, 0, 9}, {0, 1, 0}}, "^0.x": {{0, 9, 0}, {1, 0, 0}},
	} {
		if !satisfies(edge[0], selector) || satisfies(edge[1], selector) {
			t.Errorf("%s should hold %s and not %s", selector, edge[0], edge[1])
		}
	}
}

func TestToolchainVersionsBecomeSemantic(t *testing.T) {
	for text, want := range map[string]string{
		"12.2.0": "12.2.0", "21": "21.0.0", "go1.22": "1.22.0", "6.8.0.105": "6.8.0", "1.8.0_392": "1.8.0",
		"3.13.0rc1": "3.13.0", "2024.01": "2024.1.0", "": "0.0.0",
	} {
		if got := coerce(text).String(); got != want {
			t.Errorf("%q became %s, want %s", text, got, want)
		}
	}
}

func FuzzVersionMatcher(f *testing.F) {
	for _, selectors := range [][]string{selections()[true], selections()[false]} {
		for _, selector := range selectors {
			f.Add("3.11.2", selector)
		}
	}
	f.Add("0.0.3-beta", "^0.0.3")
	f.Fuzz(func(t *testing.T, toolchain, selector string) {
		v := coerce(toolchain)
		for _, operator := range []string{"", "^", "~", ">=", "<="} {
			if !satisfies(v, operator+v.String()) {
				t.Errorf("%s is not in %s%[1]s", v, operator)
			}
		}
		if satisfies(v, "<"+v.String()+" || >"+v.String()) {
			t.Errorf("%s is above or below itself", v)
		}
		// An alternative that holds nothing changes nothing.
		if wider := selector + " || <0"; len(wider) <= maxSelectorBytes && satisfies(v, wider) != satisfies(v, selector) {
			t.Errorf("%q and %q disagree on %s", selector, wider, v)
		}
	})
}
