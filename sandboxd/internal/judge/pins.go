package judge

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/store"
)

// pins keeps stored files from being deleted, once each however often they are named.
type pins struct {
	store *store.Store
	held  map[api.FileID]pin
}

type pin struct {
	size    api.Size
	release func()
}

// pinFiles pins every stored file of the submission. Only then are sizes known,
// so it also bounds the programs.
func (c *Case) pinFiles() error {
	problem := &c.submission.Problem
	if err := c.pins.addAll("files", c.submission.Files); err != nil {
		return err
	}
	if err := c.pins.addAll("problem.grader.files", problem.Grader.Files); err != nil {
		return err
	}
	for role, part := range c.parts() {
		if part == nil {
			continue
		}
		field := "files"
		if role != solution {
			field = part.field + ".files"
		}
		if err := c.pins.addAll(field, part.request.Files); err != nil {
			return err
		}
		if size := c.pins.size(part.request.Files); size > api.MaxSourceBytes {
			return refusal(api.CodeTooLarge, field, "the program's files have %d bytes together; the most is %d", size, api.MaxSourceBytes)
		}
	}
	for i := range problem.Tests {
		test := &problem.Tests[i]
		if err := c.pins.add(testField(i, "input"), test.Input.ID); err != nil {
			return err
		}
		if err := c.pins.add(testField(i, "answer"), test.Answer.ID); err != nil {
			return err
		}
		if err := c.pins.addAll(testField(i, "files"), test.Files); err != nil {
			return err
		}
	}
	return nil
}

func (p *pins) addAll(field string, files map[string]api.Source) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := p.add(fmt.Sprintf("%s[%.80q]", field, name), files[name].ID); err != nil {
			return err
		}
	}
	return nil
}

func (p *pins) add(field string, id api.FileID) error {
	if _, held := p.held[id]; held || id == "" {
		return nil
	}
	release, size, err := p.store.Pin(id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return refusal(api.CodeNotFound, field+".id", "%s is not in the store", id)
	case errors.Is(err, store.ErrInvalidID):
		return invalid(field, "%v", store.ErrInvalidID)
	case err != nil:
		return fmt.Errorf("%s: %w", field, err)
	}
	if p.held == nil {
		p.held = map[api.FileID]pin{}
	}
	p.held[id] = pin{size, release}
	return nil
}

// size sums files that are inline or pinned.
func (p *pins) size(files map[string]api.Source) api.Size {
	var total api.Size
	for _, source := range files {
		total += p.held[source.ID].size + inlineSize(source.Text, source.Base64)
	}
	return total
}

func inlineSize(text *string, raw []byte) api.Size {
	if text != nil {
		return api.Size(len(*text))
	}
	return api.Size(len(raw))
}

func (p *pins) release() {
	for _, held := range p.held {
		held.release()
	}
	p.held = nil
}
