// Package bundle carries one judged submission to another host.
//
//	err := bundle.Export(ctx, here, id, path, withImages)
//	...
//	b, err := bundle.Open(path)
//	defer b.Close()
//	request, err := b.Load(ctx, there) // fit for Submit
//
// A bundle is a zip file. Entries are only ever looked up, by names made from
// hashes, and nothing is unpacked.
package bundle

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	format       = "sandboxd-replay"
	version      = 1
	manifestName = "manifest.json"

	maxEntries = 100_000
	// maxManifestBytes leaves room for the largest request and its record.
	maxManifestBytes = 4 * api.MaxRequestBytes
	maxBytes         = 64 * api.GiB
)

// ErrInvalid marks a file that is not a sound bundle.
var ErrInvalid = errors.New("not a valid replay bundle")

type manifest struct {
	Format  string         `json:"format"`
	Version int            `json:"version"`
	Request api.Submission `json:"request"`
	Record  api.Record     `json:"record"`
}

func fileEntry(id api.FileID) string { return "files/" + strings.TrimPrefix(string(id), "sha256:") }
func imageEntry(digest string) string {
	return "images/" + strings.TrimPrefix(digest, "sha256:") + ".tar"
}

// files lists the stored files that the request names, once each.
func (m *manifest) files() []api.FileID {
	ids, problem := map[api.FileID]bool{}, &m.Request.Problem
	sets := []map[string]api.Source{m.Request.Files, problem.Grader.Files, problem.Checker.Files}
	if problem.Interactor != nil {
		sets = append(sets, problem.Interactor.Files)
	}
	for _, test := range problem.Tests {
		ids[test.Input.ID], ids[test.Answer.ID] = true, true
		sets = append(sets, test.Files)
	}
	for _, set := range sets {
		for _, source := range set {
			ids[source.ID] = true
		}
	}
	delete(ids, "")
	return slices.Sorted(maps.Keys(ids))
}

// images lists the digests of the images that the request names, once each.
func (m *manifest) images() []string {
	problem := &m.Request.Problem
	digests := map[string]bool{m.Request.Image: true, problem.Image: true, problem.Checker.Image: true}
	if problem.Interactor != nil {
		digests[problem.Interactor.Image] = true
	}
	delete(digests, "")
	return slices.Sorted(maps.Keys(digests))
}
