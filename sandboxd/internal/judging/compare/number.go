package compare

import (
	"fmt"
	"math/big"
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

// text spells the number divided by 10^shift. The exponent saturates far outside
// the range of a float64.
func (n *number) text(shift int64) string {
	sign := ""
	if n.negative {
		sign = "-"
	}
	return fmt.Sprintf("%s0.%se%d", sign, n.digits[:n.count], min(max(n.scale()-shift, -999), 999))
}

func parseFloat(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64) // the only error is overflow, with Inf
	return value
}

// parseExact takes a finite number that this package has spelt.
func parseExact(text string) *big.Rat {
	value, _ := new(big.Rat).SetString(text)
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
