package judge0

import (
	"net/http"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

func (s *Service) about(w http.ResponseWriter, r *http.Request) {
	const home = "https://github.com/sandboxd/sandboxd"
	gateway.WriteJSON(w, http.StatusOK, map[string]string{
		"version": versionAt(r), "homepage": home, "source_code": home, "maintainer": "sandboxd " + s.cfg.Version,
	})
}

// takingOptions lists the languages that take compiler options, by the start of their names.
func (c *catalog) takingOptions() []string {
	names := []string{}
	for _, l := range c.languages {
		if name, _, _ := strings.Cut(l.name, " ("); l.options && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Service) configInfo(w http.ResponseWriter, r *http.Request) {
	c := s.currentCatalog(w, r)
	if c == nil {
		return
	}
	info := object{
		{"maintenance_mode", false}, {"enable_wait_result", true}, {"enable_compiler_options", true},
		{"enable_command_line_arguments", true}, {"enable_submission_delete", true}, {"enable_batched_submissions", true},
		{"enable_additional_files", true}, {"enable_callbacks", len(s.cfg.CallbackHosts) > 0},
		{"callbacks_max_tries", callbackTries}, {"callbacks_timeout", callbackTimeout.Seconds()},
		{"max_queue_size", usualQueue}, {"max_submission_batch_size", maxBatch}, {"max_extract_size", maxExtractBytes >> 10},
		{"redirect_stderr_to_stdout", false}, {"allowed_languages_for_compile_options", c.takingOptions()},
		{"submission_cache_duration", 0}, {"use_docs_as_homepage", false}, {"disable_implicit_base64_encoding", false},
	}
	for i, name := range switchNames() {
		info = append(info, member{name, false}, member{"allow_" + name, i != network})
	}
	for _, b := range bounds(c.maximums) {
		info = append(info, member{b.name, b.usual}, member{"max_" + b.name, b.most})
	}
	gateway.WriteJSON(w, http.StatusOK, info)
}
