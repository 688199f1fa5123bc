package isolatecli

import (
	"fmt"
	"slices"
	"strings"
)

// arity says whether an option takes a value.
type arity int

const (
	none     arity = iota
	required       // attached, or the next word
	optional       // attached only
)

// option is one entry of a command line's grammar.
type option struct {
	long  string
	short byte // 0 if there is none
	arity arity
	set   func(value string) error
}

// getopt applies args as getopt_long(3) does, and returns the operands.
func getopt(table []option, args []string) (operands []string, err error) {
	s := scanner{table: table, rest: args}
	for len(s.rest) > 0 && err == nil {
		switch word := s.next(); {
		case word == "--":
			return append(operands, s.rest...), nil
		case strings.HasPrefix(word, "--"):
			err = s.long(word[2:])
		case len(word) > 1 && word[0] == '-':
			err = s.cluster(word[1:])
		default:
			operands = append(operands, word)
		}
	}
	return operands, err
}

type scanner struct {
	table []option
	rest  []string
}

func (s *scanner) next() string {
	word := s.rest[0]
	s.rest = s.rest[1:]
	return word
}

func (s *scanner) long(word string) error {
	name, value, attached := strings.Cut(word, "=")
	var matches []option
	for _, o := range s.table {
		if o.long == name {
			return s.apply(o, value, attached)
		}
		if strings.HasPrefix(o.long, name) {
			matches = append(matches, o)
		}
	}
	switch len(matches) {
	case 0:
		return fmt.Errorf("unknown option --%s", name)
	case 1:
		return s.apply(matches[0], value, attached)
	default:
		return fmt.Errorf("--%s is ambiguous: it could be --%s or --%s", name, matches[0].long, matches[1].long)
	}
}

func (s *scanner) cluster(letters string) error {
	for i := range len(letters) {
		at := slices.IndexFunc(s.table, func(o option) bool { return o.short != 0 && o.short == letters[i] })
		if at < 0 {
			return fmt.Errorf("unknown option -%s", letters[i:i+1])
		}
		o := s.table[at]
		if o.arity != none {
			return s.apply(o, letters[i+1:], i+1 < len(letters))
		}
		if err := s.apply(o, "", false); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) apply(o option, value string, attached bool) error {
	switch {
	case o.arity == none && attached:
		return fmt.Errorf("--%s takes no value", o.long)
	case o.arity == required && !attached:
		if len(s.rest) == 0 {
			return fmt.Errorf("--%s needs a value", o.long)
		}
		value = s.next()
	}
	if err := o.set(value); err != nil {
		return fmt.Errorf("--%s: %w", o.long, err)
	}
	return nil
}
