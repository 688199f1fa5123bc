package view

import (
	"strconv"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// Images lists images, each with as much of its digest as names it.
func (v View) Images(images []api.Image) string {
	rows := [][]string{v.heading("digest", "size", "imported", "tags")}
	for _, image := range images {
		short := string(image.Digest)[:min(len(image.Digest), len("sha256:")+api.MinImagePrefix)]
		rows = append(rows, []string{term.Escape(short), image.Size.String(), timestamp(image.ImportedAt), tagsOf(image)})
	}
	var p page
	p.table("lrll", rows)
	return p.String()
}

// Image shows one image.
func (v View) Image(image api.Image) string {
	var p page
	p.table("ll", [][]string{
		{v.Bold("digest"), term.Escape(string(image.Digest))},
		{v.Bold("tags"), tagsOf(image)},
		{v.Bold("size"), image.Size.String()},
		{v.Bold("entries"), strconv.Itoa(image.Entries)},
		{v.Bold("imported"), timestamp(image.ImportedAt)},
	})
	return p.String()
}

func tagsOf(image api.Image) string { return orDash(strings.Join(image.Tags, ", ")) }
