package contract

import (
	"maps"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
)

// FileIDs returns the id of each source that is stored rather than inline.
func FileIDs(files map[string]api.Source, more ...api.Source) (ids []api.FileID) {
	for _, source := range slices.AppendSeq(more, maps.Values(files)) {
		if source.ID != "" {
			ids = append(ids, source.ID)
		}
	}
	return ids
}

// FindLanguage looks up an id or an alias, in any case. As in the daemon, an id wins over an alias.
func FindLanguage(languages []api.Language, name string) (api.Language, bool) {
	name = strings.ToLower(name)
	i := slices.IndexFunc(languages, func(l api.Language) bool { return l.ID == name })
	if i < 0 {
		i = slices.IndexFunc(languages, func(l api.Language) bool { return slices.Contains(l.Aliases, name) })
	}
	if i < 0 {
		return api.Language{}, false
	}
	return languages[i], true
}
