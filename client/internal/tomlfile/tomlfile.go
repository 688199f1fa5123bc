// Package tomlfile reads the TOML files that users write for sandboxctl.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/sandboxd/sandboxd/client/sourcetext"
)

// Decode refuses keys that target lacks. Its errors quote no line, since one may hold a secret.
func Decode(data []byte, target any) error {
	err := toml.NewDecoder(bytes.NewReader(sourcetext.Clean(data))).DisallowUnknownFields().Decode(target)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: there is no key %q here", line, strings.Join(unknown.Errors[0].Key(), "."))
	} else if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		if strings.Contains(err.Error(), "U+00C2") {
			// The parser names only the first byte of what pasting from a page leaves.
			return fmt.Errorf("line %d has a no-break space or the like: type it again", line)
		}
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}
