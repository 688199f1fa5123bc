package notes

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// maxReferenceBytes also bounds the parser's recursion.
const maxReferenceBytes = 100

var (
	spellings = strings.NewReplacer(
		`\mathcal`, "", `\left`, "", `\right`, "", `\cdot`, "*", `\times`, "*", `\,`, " ", `\`, " ", "$", "",
		"{o}", "o", "theta", "o", "θ", "o", "𝒪", "o", "{", "(", "}", ")", "**", "^", "·", "*", "⋅", "*", "×", "*",
		"√", " sqrt ", "²", "^2 ", "³", "^3 ", "⁴", "^4 ", "⁵", "^5 ", "ⁿ", "^n ", "₂", "2", "α", " alpha ")
	lexeme = regexp.MustCompile(`log(?:_?(?:2|10)|_\((?:2|10)\))?|lg|ln|sqrt|alpha|[0-9]+(?:\.[0-9]+)?|\S`)
)

// CheckComplexity says what is wrong with a reference such as "O(n log n)", if anything.
func CheckComplexity(reference string) error {
	_, err := parseReference(reference)
	return err
}

func parseReference(reference string) (growth, error) {
	if len(reference) > maxReferenceBytes {
		return growth{}, fmt.Errorf("the complexity is longer than %d bytes", maxReferenceBytes)
	}
	p := parser{rest: lexeme.FindAllString(spellings.Replace(strings.ToLower(reference)), -1)}
	p.accept("o")
	t := p.sum()
	switch size := t.factorial + t.rate + math.Abs(t.power) + math.Abs(t.logs); {
	case len(p.rest) > 0:
		p.unexpected()
	case math.IsNaN(size) || size > 100:
		p.fail("an exponent is out of range")
	case t.compare(growth{}) < 0:
		p.fail("it shrinks as n grows")
	}
	if p.err != nil {
		return growth{}, fmt.Errorf("cannot read the complexity %q: %w; write it like O(n), O(n log n), O(n^2) or O(2^n)", reference, p.err)
	}
	return t.growth, nil
}

// term keeps its constant factor, which matters in an exponent.
type term struct {
	growth
	factor float64
}

func (t term) constant() bool { return t.growth == growth{} }
func (t term) linear() bool   { return t.growth == growth{power: 1} }
func (t term) to(k float64) term {
	return term{t.growth.to(k), math.Pow(t.factor, k)}
}

type parser struct {
	rest     []string
	variable string
	err      error
}

// fail keeps the first reason and drops the input, which ends every loop.
func (p *parser) fail(reason string) {
	if p.err == nil {
		p.err = errors.New(reason)
	}
	p.rest = nil
}

func (p *parser) unexpected() {
	if len(p.rest) == 0 {
		p.fail("it ends too early")
	} else {
		p.fail(fmt.Sprintf("unexpected %q", p.rest[0]))
	}
}

func (p *parser) peek() string {
	if len(p.rest) == 0 {
		return ""
	}
	return p.rest[0]
}

func (p *parser) accept(word string) bool {
	if len(p.rest) == 0 || p.rest[0] != word {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *parser) sum() term {
	t := p.product()
	for p.accept("+") {
		if u := p.product(); u.growth == t.growth {
			t.factor += u.factor
		} else if u.compare(t.growth) > 0 {
			t = u
		}
	}
	return t
}

func (p *parser) product() term {
	t := p.power()
	for next := p.peek(); next != "" && next != ")" && next != "+"; next = p.peek() {
		var u term
		if p.accept("/") {
			u = p.power().to(-1)
		} else if p.accept("*") {
			u = p.power()
		} else if u = p.power(); u.constant() {
			// "n2" is more likely a lost superscript than twice n.
			p.fail("a number needs ^ or * before it")
		}
		t = term{t.times(u.growth), t.factor * u.factor}
	}
	return t
}

func (p *parser) power() term {
	base := p.atom()
	if p.accept("!") {
		if !base.linear() || base.factor != 1 {
			p.fail("only n can have a factorial")
		}
		base = term{growth{factorial: 1}, 1}
	}
	if !p.accept("^") {
		return base
	}
	exponent := p.power()
	switch {
	case exponent.constant():
		return base.to(exponent.factor)
	case base.constant() && exponent.linear():
		return term{growth{rate: math.Log(base.factor) * exponent.factor}, 1}
	}
	p.fail("a power must be like n^2 or 2^n")
	return base
}

func (p *parser) atom() term {
	word := p.peek()
	switch {
	case word == "":
	case p.accept("("):
		t := p.sum()
		if !p.accept(")") {
			p.unexpected()
		}
		return t
	case p.accept("sqrt"):
		return p.atom().to(0.5)
	case strings.HasPrefix(word, "log"), word == "lg", word == "ln", word == "alpha":
		p.accept(word)
		return p.logarithm()
	case word[0] >= '0' && word[0] <= '9':
		p.accept(word)
		value, _ := strconv.ParseFloat(word, 64) // lexeme has matched a short decimal
		if value == 0 {
			p.fail("a number in it is 0")
		}
		return term{factor: value}
	case word[0] >= 'a' && word[0] <= 'z':
		p.accept(word)
		if p.variable != "" && p.variable != word {
			p.fail(fmt.Sprintf("a test has one size, but both %s and %s are variables", p.variable, word))
		}
		p.variable = word
		return term{growth{power: 1}, 1}
	}
	p.unexpected()
	return term{}
}

// logarithm rounds log log n, log* n and α(n) up to log n, which can only make the
// note rarer.
func (p *parser) logarithm() term {
	exponent := term{factor: 1}
	if !p.accept("*") && p.accept("^") {
		if exponent = p.atom(); !exponent.constant() {
			p.fail("the power of a logarithm must be a number")
		}
	}
	t := term{growth{logs: 1}, 1}
	switch of := p.atom(); {
	case of.constant():
		t.growth = growth{}
	case of.factorial > 0:
		t.power = 1
	case of.rate > 0:
		t.growth = growth{power: 1}
	}
	return t.to(exponent.factor)
}
