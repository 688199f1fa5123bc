package daemon

import (
	"bytes"
	"encoding/gob"

	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server"
)

// Settings is the configuration with all that it names, as the loader found it on the host.
type Settings struct {
	Config    config.Config
	Capacity  Capacity
	Policies  runner.Policies
	Languages []language.Located
	// A group is nil if there is none.
	Group, Operators, Admins *server.Group
	Grants                   []server.Grant
}

// Encode is for protocol.Plan.Settings.
func (s Settings) Encode() ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(s)
	return encoded.Bytes(), err
}

func decodeSettings(encoded []byte) (s Settings, err error) {
	err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&s)
	return s, err
}
