package imagesource

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// candidate is one of the images that a source holds.
type candidate struct {
	id       string
	names    []string
	platform *v1.Platform
	load     func() (*v1.ConfigFile, []layer, error)
}

func (o Options) platform() (v1.Platform, error) {
	text := cmp.Or(o.Platform, "linux/"+runtime.GOARCH)
	p, err := v1.ParsePlatform(text)
	if err != nil || p.OS == "" || p.Architecture == "" {
		return v1.Platform{}, fmt.Errorf("%q is not a platform: write one such as linux/arm64", text)
	}
	return *p, nil
}

// matchesPlatform accepts an image that states no platform.
func matchesPlatform(have *v1.Platform, want v1.Platform) bool {
	return have == nil || have.Architecture == "" || have.Satisfies(want)
}

// choose returns the one image that fits opts, and never guesses among several.
func choose(all []candidate, opts Options) (candidate, error) {
	want, err := opts.platform()
	if err != nil {
		return candidate{}, err
	}
	var fitting []candidate
	for _, c := range all {
		named := opts.Name == "" || opts.Name == c.id || slices.Contains(c.names, opts.Name)
		repeated := slices.ContainsFunc(fitting, func(other candidate) bool { return other.id == c.id })
		if named && !repeated && matchesPlatform(c.platform, want) {
			fitting = append(fitting, c)
		}
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) > 1:
		return candidate{}, fmt.Errorf("it holds %d images for %s; choose one by name or platform:%s", len(fitting), want, list(fitting))
	case len(all) == 0:
		return candidate{}, errors.New("it holds no image")
	case opts.Name != "":
		return candidate{}, fmt.Errorf("it holds no image named %q for %s, only:%s", opts.Name, want, list(all))
	}
	return candidate{}, fmt.Errorf("it holds no image for %s, only:%s", want, list(all))
}

func list(all []candidate) string {
	const most = 20
	var text string
	for _, c := range all[:min(most, len(all))] {
		text += fmt.Sprintf("\n  %.200q", cmp.Or(strings.Join(c.names, ", "), c.id))
		if c.platform != nil {
			text += fmt.Sprintf(" for %.60q", c.platform.String())
		}
	}
	if len(all) > most {
		text += fmt.Sprintf("\n  and %d more", len(all)-most)
	}
	return text
}
