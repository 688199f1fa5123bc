package records

import (
	"bytes"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
)

// Images lists the images that the request names, once each.
func (r *Request) Images() []api.ImageDigest { return r.images }

// Resolved returns what to store once the submission's tags have become digests.
// It keeps the Hash of what was sent, so that a repeat is still known after a tag has moved.
func (r *Request) Resolved(submission *api.Submission) (*Request, error) {
	if len(namedImages(submission)) == 0 {
		return r, nil
	}
	resolved, err := Encode(submission)
	if err != nil {
		return nil, err
	}
	resolved.Hash = r.Hash
	return resolved, nil
}

func namedImages(s *api.Submission) []api.ImageDigest {
	images := []api.ImageDigest{api.ImageDigest(s.Image), api.ImageDigest(s.Problem.Image), api.ImageDigest(s.Problem.Checker.Image)}
	if s.Problem.Interactor != nil {
		images = append(images, api.ImageDigest(s.Problem.Interactor.Image))
	}
	return distinct(images)
}

// Needing counts the records, finished or not, that need an image to be judged again.
func (db *DB) Needing(image api.ImageDigest) (records int, err error) {
	err = scan(db, headBucket, func(t tables, seq []byte) (bool, error) {
		// Few heads are worth decoding.
		if !bytes.Contains(t.in(headBucket).Get(seq), []byte(image)) {
			return false, nil
		}
		head, err := t.head(seq)
		return slices.Contains(head.Images, image), err
	}, func(needs bool) error {
		if needs {
			records++
		}
		return nil
	})
	return records, err
}
