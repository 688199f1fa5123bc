package compare

import (
	"fmt"
	"math"
	"strconv"
)

const (
	// maxDigits is more than the 768 that can decide how a float64 rounds.
	maxDigits = 800
	// maxExponent is where a written exponent saturates.
	maxExponent = 1e17
)

type numberState uint8

const (
	atStart numberState = iota
	inInteger
	inFraction
	afterE
	afterExponentSign
	inExponent
	invalid
)

// number parses [+-] (digits [. [digits]] | . digits) [(e|E) [+-] digits] piece by
// piece, so nan, inf and hexadecimal are not numbers. Its value is 0.digits × 10^scale().
type number struct {
	state                      numberState
	negative, negativeExponent bool
	hasDigit                   bool
	point, exponent            int64
	count                      int
	digits                     [maxDigits]byte
}

func (n *number) feed(b []byte) {
	for _, c := range b {
		digit, sign := c-'0' < 10, c == '+' || c == '-'
		switch {
		case digit && n.state <= inFraction:
			n.addDigit(c)
		case digit && n.state != invalid:
			n.state, n.exponent = inExponent, min(n.exponent*10+int64(c-'0'), maxExponent)
		case sign && n.state == atStart:
			n.state, n.negative = inInteger, c == '-'
		case sign && n.state == afterE:
			n.state, n.negativeExponent = afterExponentSign, c == '-'
		case c == '.' && n.state <= inInteger:
			n.state = inFraction
		case c|0x20 == 'e' && n.state <= inFraction && n.hasDigit:
			n.state = afterE
		default:
			n.state = invalid
			return
		}
	}
}

func (n *number) addDigit(c byte) {
	n.state, n.hasDigit = max(n.state, inInteger), true
	if c == '0' && n.count == 0 {
		if n.state == inFraction {
			n.point--
		}
		return
	}
	if n.state == inInteger {
		n.point++
	}
	if n.count < maxDigits {
		n.digits[n.count] = c
		n.count++
	} else if c != '0' {
		n.digits[maxDigits-1] |= 1 // so that a tie is not taken for exact
	}
}

func (n *number) valid() bool {
	return n.state == inExponent || n.hasDigit && n.state <= inFraction
}

func (n *number) scale() int64 {
	if n.negativeExponent {
		return n.point - n.exponent
	}
	return n.point + n.exponent
}

// value returns the number divided by 10^shift.
func (n *number) value(shift int64) float64 {
	text := fmt.Sprintf("0.%se%d", n.digits[:n.count], min(max(n.scale()-shift, -999), 999))
	value, _ := strconv.ParseFloat(text, 64) // the only error is overflow, with +Inf
	if n.negative {
		return -value
	}
	return value
}

// parseShort accepts the same text as number, except what overflows a float64.
func parseShort(b []byte) (float64, bool) {
	for _, c := range b {
		if c-'0' > 9 && c != '.' && c != '-' && c != '+' && c|0x20 != 'e' {
			return 0, false
		}
	}
	value, err := strconv.ParseFloat(string(b), 64)
	return value, err == nil
}

type tolerance struct{ absolute, relative *float64 }

func (t tolerance) set() bool { return t.absolute != nil || t.relative != nil }

func (t tolerance) allows(got, want float64) bool {
	off := math.Abs(got - want)
	return off <= math.MaxFloat64 &&
		(t.absolute != nil && off <= *t.absolute || t.relative != nil && off <= *t.relative*math.Abs(want))
}

// judge also takes numbers that overflow. It says by how much a wrong one is off.
func (t tolerance) judge(gotNumber, wantNumber *number) (ok bool, remark string) {
	got, want := gotNumber.value(0), wantNumber.value(0)
	if math.IsInf(got, 0) || math.IsInf(want, 0) {
		// Scaling keeps the relative error. A saturated exponent has no known value.
		shift := wantNumber.scale()
		got, want = gotNumber.value(shift), wantNumber.value(shift)
		known := max(gotNumber.exponent, wantNumber.exponent) < maxExponent && wantNumber.count > 0
		return known && tolerance{new(0.0), t.relative}.allows(got, want), ""
	}
	if t.allows(got, want) {
		return true, ""
	}
	off := math.Abs(got - want)
	remark = fmt.Sprintf(": off by %.3g", off)
	if t.absolute != nil {
		remark += fmt.Sprintf(" (%g allowed)", *t.absolute)
	}
	if t.relative != nil && want != 0 {
		remark += fmt.Sprintf(", a relative error of %.3g (%g allowed)", off/math.Abs(want), *t.relative)
	}
	return false, remark
}
