package judge

import (
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// pinImages decides where each program is built and run, and writes the digests
// into the submission, so that accepting it again gives the same images.
func (c *Case) pinImages() error {
	s, problem := c.submission, &c.submission.Problem
	ownCopies(problem)
	// A tag that is named twice is resolved once, even if it moves meanwhile.
	byRef := map[string]runner.Image{}
	pin := func(field, ref string) (image runner.Image, err error) {
		if image = byRef[ref]; image == nil && ref != "" {
			if image, err = c.judge.Runner.Acquire(field, ref); err == nil {
				byRef[ref] = image
				c.pins.Add(image.Release)
			}
		}
		return image, err
	}
	shared, err := pin("problem.image", problem.Image)
	if err != nil {
		return err
	}
	problem.Image = string(digestOf(shared))

	refs := [roles]*string{solution: &s.Image}
	for role, program := range ownPrograms(problem) {
		if program != nil {
			refs[role] = &program.Image
		}
	}
	for role, part := range c.parts() {
		if part == nil {
			continue
		}
		if shared != nil {
			c.images[role], *refs[role] = shared, ""
			continue
		}
		field, ref := "image", *refs[role]
		if ref == "" {
			field, ref = "language", c.defaultImage(role, part.request.Language)
		}
		if c.images[role], err = pin(refuse.Join(part.field, field), ref); err != nil {
			return err
		}
		*refs[role] = string(digestOf(c.images[role]))
	}
	return nil
}

// defaultImage returns the image of a program that names none. Once a submission has been
// accepted, to name none means the host's root, whatever its language has come to name.
func (c *Case) defaultImage(role int, language string) string {
	o := c.submission.Original
	if c.resumed || o != nil && (o.Kind != api.ReplayRejudge || role == solution) {
		return ""
	}
	// A corrected checker stays where the one before it ran.
	if was := o.Toolchain(roleName(role)); was.Language != "" && c.judge.Builder.IsLanguage(language, was.Language) {
		return string(was.Image)
	}
	return c.judge.Builder.DefaultImage(language)
}

func digestOf(image runner.Image) api.ImageDigest {
	if image == nil {
		return ""
	}
	return image.Digest()
}
