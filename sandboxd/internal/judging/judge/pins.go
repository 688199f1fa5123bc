package judge

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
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
		if err := c.pins.addTest(i, &problem.Tests[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *pins) addTest(i int, test *api.Test) error {
	err := p.add(testField(i, "input"), test.Input.ID)
	if err == nil {
		err = p.add(testField(i, "answer"), test.Answer.ID)
	}
	if err == nil {
		err = p.addAll(testField(i, "files"), test.Files)
	}
	if test.Hidden && errors.Is(err, store.ErrDamaged) {
		// This may end up in a report, and an id is all that it takes to download a file.
		return fmt.Errorf("problem.tests[%d]: %w", i, store.ErrDamaged)
	}
	return err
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

// storedFiles lists the stored files that a test and its programs read.
func storedFiles(test *api.Test, built *programs) []api.FileID {
	ids := []api.FileID{test.Input.ID, test.Answer.ID}
	for _, source := range test.Files {
		ids = append(ids, source.ID)
	}
	for _, held := range built {
		if held.program != nil {
			ids = append(ids, held.program.StoredFiles()...)
		}
	}
	return slices.DeleteFunc(ids, func(id api.FileID) bool { return id == "" })
}

// watch returns a function that fails if one of the pinned files has been damaged
// since the call, so that a verdict may come from wrong bytes.
func (p *pins) watch(ids []api.FileID) (verify func() error) {
	repairs := func() (count int) {
		for _, id := range ids {
			count += p.store.Repairs(id)
		}
		return count
	}
	before := repairs()
	return func() error {
		for _, id := range ids {
			if _, err := p.store.Stat(id); err != nil {
				return err
			}
		}
		if repairs() != before {
			return errors.New("a stored file was damaged while the test ran, and has been repaired; submit again")
		}
		return nil
	}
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
