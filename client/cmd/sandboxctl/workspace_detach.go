package main

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// controlMask makes of a character the byte that its key sends with Ctrl.
const controlMask = 0x1f

var errDetached = errors.New("the detach key was pressed")

// controlKey is the byte that a key sends with Ctrl, or zero for no key.
type controlKey byte

func (k controlKey) String() string {
	if k == 0 {
		return "none"
	}
	return "ctrl-" + strings.ToLower(string(rune('@'+k)))
}

func parseControlKey(text string) (controlKey, error) {
	for key := range controlKey(controlMask + 1) {
		// Ctrl-[ is Escape, with which the arrow keys begin.
		if key != '['&controlMask && strings.EqualFold(text, key.String()) {
			return key, nil
		}
	}
	return 0, errors.New(`want none, or ctrl- and a letter or one of \ ] ^ _`)
}

func addDetachFlag(cmd *cobra.Command, key *controlKey) {
	cmd.Flags().Var(&parsedFlag[controlKey]{target: key, kind: "key", parse: parseControlKey, text: key.String()},
		"detach-key", "the key that leaves the terminal running, such as ctrl-q, or none")
}

// withDetachKey returns a reader that fails with errDetached at any of the keys, if r is a keyboard.
func withDetachKey(r io.Reader, keys ...controlKey) io.Reader {
	if !term.IsTerminal(r) {
		return r
	}
	return detachingReader{r, keys}
}

type detachingReader struct {
	keyboard io.Reader
	keys     []controlKey
}

func (d detachingReader) Read(p []byte) (int, error) {
	n, err := d.keyboard.Read(p)
	if i := slices.IndexFunc(p[:n], func(b byte) bool { return b != 0 && slices.Contains(d.keys, controlKey(b)) }); i >= 0 {
		return i, errDetached
	}
	return n, err
}
