package runner

import (
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
)

// CheckArgs checks arguments that are added to a language's command. They may
// take a quarter of a command's bounds.
func CheckArgs(field string, args []string) *api.Error {
	if most := api.MaxArgs / 4; len(args) > most {
		return invalid(field, "has %d arguments; the most is %d", len(args), most)
	}
	var total api.Size
	for i, arg := range args {
		if strings.ContainsRune(arg, 0) {
			return invalid(indexed(field, i), "must not contain a NUL byte")
		}
		total += api.Size(len(arg) + 1)
	}
	if most := api.MaxArgBytes / 4; total > most {
		return tooLarge(field, "has %d bytes; the most is %d", total, most)
	}
	return nil
}
