package problem

import (
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// config is what problem.yaml says about judging.
type config struct {
	limits, validation       api.Limits
	code                     api.Size
	multiplier               float64
	resolution               time.Duration
	passes                   int
	interactive, fileWriting bool
	languages                []string
	constants                constants
}

func (p *Package) read() error { return unsupported(p.Name, "this layout") }
