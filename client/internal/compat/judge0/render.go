package judge0

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
)

const defaultFields = "stdout,time,memory,stderr,token,compile_output,message,status"

// object is a JSON object whose members the caller chooses.
type object []member

type member struct {
	name  string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, m := range o {
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(strconv.AppendQuote(out, m.name), ':'), value...)
	}
	return append(out, '}'), nil
}

// text is an attribute that base64_encoded applies to. An empty one is null.
type text string

// encodedText is encoded only as it is written, so that a batch is never all in memory.
type encodedText string

func (t encodedText) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(t)), nil
}

func when[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return &value
}

// attributes lists all that can be asked of a submission. Fractions are strings, as Judge0's are.
func (s submission) attributes() object {
	span := func(d api.Duration) *string { return when(s.ran, fmt.Sprintf("%.3f", d.Std().Seconds())) }
	stamp := func(t time.Time) *string { return when(!t.IsZero(), t.UTC().Format("2006-01-02T15:04:05.000Z")) }
	all := object{
		{"token", s.token}, {"status", s.status.reply()}, {"status_id", s.status},
		{"language", languageReply{ID: s.LanguageID, Name: s.LanguageName}}, {"language_id", s.LanguageID},
		{"source_code", text(s.source)}, {"stdin", text(s.stdin)}, {"expected_output", text(s.expected)},
		{"stdout", text(s.stdout)}, {"stderr", text(s.stderr)}, {"compile_output", text(s.compileOutput)}, {"message", text(s.message)},
		{"time", span(s.cpu)}, {"wall_time", span(s.wall)}, {"memory", when(s.ran, int64(s.memory/api.KiB))},
		{"exit_code", when(s.ran && s.exitCode >= 0, s.exitCode)}, {"exit_signal", when(s.signal != 0, s.signal)},
		{"created_at", stamp(s.created)}, {"finished_at", stamp(s.finished)},
		{"compiler_options", s.CompilerOptions}, {"command_line_arguments", s.Arguments},
		{"callback_url", s.CallbackURL}, {"additional_files", s.AdditionalFiles},
		{"redirect_stderr_to_stdout", s.merge},
	}
	for i, b := range bounds(api.Limits{}) {
		if value := s.Settings[i]; i > wallTime {
			all = append(all, member{b.name, int64(value)})
		} else if value == float64(int64(value)) {
			all = append(all, member{b.name, fmt.Sprintf("%.1f", value)})
		} else {
			all = append(all, member{b.name, strconv.FormatFloat(value, 'f', -1, 64)})
		}
	}
	for i, name := range switchNames() {
		all = append(all, member{name, s.Switches[i]})
	}
	return all
}

// view is how a caller wants to see submissions.
type view struct {
	fields  []string
	encoded bool
}

func defaultView(encoded bool) view { return view{strings.Split(defaultFields, ","), encoded} }

func parseView(query url.Values) (view, error) {
	v := defaultView(query.Get("base64_encoded") == "true")
	if query.Get("fields") == "" {
		return v, nil
	}
	v.fields = strings.Split(query.Get("fields"), ",")
	known := submission{outcome: outcome{status: inQueue}}.attributes()
	unknown := slices.DeleteFunc(slices.Clone(v.fields), func(name string) bool {
		return name == "*" || slices.ContainsFunc(known, func(m member) bool { return m.name == name })
	})
	if len(unknown) > 0 {
		return view{}, fmt.Errorf("invalid fields: [%.200s]", strings.Join(unknown, ", "))
	}
	return v, nil
}

// needsRequest reports whether a field is not among those that a report can give.
func (v view) needsRequest() bool {
	reported := strings.Split(defaultFields+",status_id,wall_time,exit_code,exit_signal,created_at,finished_at", ",")
	return slices.ContainsFunc(v.fields, func(name string) bool { return !slices.Contains(reported, name) })
}

// show reports false if a field is not UTF-8 and the view is not encoded.
func (v view) show(s submission) (object, bool) {
	shown := object{}
	for _, m := range s.attributes() {
		if !slices.Contains(v.fields, m.name) && !slices.Contains(v.fields, "*") {
			continue
		}
		switch t, isText := m.value.(text); {
		case !isText:
		case t == "":
			m.value = nil
		case v.encoded:
			m.value = encodedText(t)
		case !utf8.ValidString(string(t)):
			return nil, false
		}
		shown = append(shown, m)
	}
	return shown, true
}

func notUTF8(subject string) string {
	return "some attributes for " + subject + " cannot be converted to UTF-8, use base64_encoded=true query parameter"
}
