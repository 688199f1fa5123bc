package build

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"

	"golang.org/x/text/encoding/unicode"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/sourcetext"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/hostfault"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// maxScanBytes is how much of a source is searched for its class or main function.
const maxScanBytes = 1 << 20

// plan is a valid request.
type plan struct {
	request Request
	lang    *language.Language
	layout  language.Layout
	limits  api.Limits
	// files has the submitted files, under their names in the box.
	files map[string]api.Source
	// size is that of the files as they were sent.
	size      api.Size
	toolchain probe
	described api.Toolchain
}

// Check refuses what Build would, without a box, and returns the language's id.
// Errors name places below field, which may be empty.
func (b *Builder) Check(field string, r Request) (languageID string, _ *api.Error) {
	p, refusal := b.arrange(field, r)
	if refusal == nil && p.mayOutgrow() {
		// Waiting for the builds' turn could take as long as the queue.
		b.checkingLarge.Lock()
		refusal = b.cleanText(refuse.Join(field, "files"), p)
		clear(p.files)
		debug.FreeOSMemory()
		b.checkingLarge.Unlock()
	}
	if refusal != nil {
		return "", refusal
	}
	if found, ok := b.knownProbe(p.lang, p.lang.Identity()); ok && found.failure != "" {
		return "", unavailable(field, p.lang, found.failure)
	}
	return p.lang.ID, nil
}

func (b *Builder) plan(field string, r Request) (*plan, *api.Error) {
	p, refusal := b.arrange(field, r)
	if refusal != nil {
		return nil, refusal
	}
	return p, b.cleanText(refuse.Join(field, "files"), p)
}

// arrange returns a plan whose files still have the bytes as sent.
func (b *Builder) arrange(field string, r Request) (*plan, *api.Error) {
	lang, refusal := b.language(field, r)
	if refusal != nil {
		return nil, refusal
	}
	if lang.Script && r.Contestant {
		return nil, refuse.Invalid(refuse.Join(field, "language"), "%s is for a problem's own programs, not for solutions", lang.ID)
	}
	if lang.Missing != "" {
		return nil, unavailable(field, lang, lang.Missing)
	}
	if r.Harness != nil {
		var err error
		if lang, err = lang.With(r.Harness); err != nil {
			return nil, refuse.Invalid(refuse.Join(field, "language"), "%v", err)
		}
	}
	if len(r.Flags) > 0 && !lang.Uses("flags") {
		return nil, refuse.Invalid(refuse.Join(field, "compile_args"), "%s takes no compiler arguments", lang.Name)
	}
	if refusal := runner.CheckArgs(refuse.Join(field, "compile_args"), r.Flags); refusal != nil {
		return nil, refusal
	}
	filesField := refuse.Join(field, "files")
	size, refusal := b.measure(filesField, r.Files)
	if refusal != nil {
		return nil, refusal
	}
	var unread error
	layout, err := lang.Arrange(slices.Collect(maps.Keys(r.Files)), r.Main, func(name string) []byte {
		head, err := b.read(r.Files[name], maxScanBytes)
		unread = cmp.Or(unread, err)
		return sourcetext.Clean(head)
	})
	// Otherwise a stored file that cannot be read seems empty here, and fails the build later.
	if hostfault.Passing(unread) {
		return nil, refuse.Field(api.CodeInternal, filesField, "%v", unread)
	}
	if errors.Is(err, language.ErrMain) {
		return nil, refuse.Invalid(refuse.Join(field, "main"), "%v", err)
	} else if err != nil {
		return nil, refuse.Invalid(filesField, "%v", err)
	}
	p := &plan{request: r, lang: lang, layout: layout, size: size, files: make(map[string]api.Source, len(layout.Files))}
	p.limits = cmp.Or(r.Limits, b.cfg.Runner.Limits.Compile)
	var nameBytes api.Size
	for placed, name := range layout.Files {
		source := r.Files[name]
		source.Executable = source.Executable || lang.Script && slices.Contains(layout.Sources, placed)
		p.files[placed] = source
		nameBytes += api.Size(len(placed))
	}
	if most := api.MaxArgBytes / 2; nameBytes > most {
		return nil, refuse.TooLarge(filesField, "the names have %d bytes together; the most is %d", nameBytes, most)
	}
	// A file's new name can be too long, and it or a grader's file can clash with a directory.
	return p, runner.CheckFiles(filesField, p.files)
}

// measure returns the size of the files together, and refuses too many or too large ones.
func (b *Builder) measure(field string, files map[string]api.Source) (total api.Size, _ *api.Error) {
	if len(files) == 0 || len(files) > MaxFiles {
		return 0, refuse.Invalid(field, "has %d files; a program has 1 to %d", len(files), MaxFiles)
	}
	for _, source := range files {
		total += b.cfg.Runner.Store.SizeOf(source)
	}
	if total > api.MaxSourceBytes {
		return 0, refuse.TooLarge(field, "have %d bytes together; the most is %d", total, api.MaxSourceBytes)
	}
	return total, nil
}

// read returns a file's first limit bytes, which must not be changed.
func (b *Builder) read(source api.Source, limit int) ([]byte, error) {
	if inline := store.InlineBytes(source); source.ID == "" {
		return slices.Clip(inline[:min(limit, len(inline))]), nil
	}
	content, release, err := b.cfg.Runner.Store.OpenSource(source)
	if err != nil {
		return nil, err
	}
	defer release()
	return io.ReadAll(io.LimitReader(content, int64(limit)))
}

// skipsCheck reports whether the build leaves out a step that only checks the syntax.
func (p *plan) skipsCheck() bool { return p.request.Plain && len(p.lang.Compile.Artifacts) == 0 }

// key covers all that decides a build's result. Inline content counts as the id
// that it would have in the store.
func (p *plan) key(who owner.ID, policies runner.Policies) string {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "1 %q %q %q %d\n", p.toolchain.identity, p.toolchain.version, p.layout.Main, p.limits)
	if who != owner.Everyone { // A hit would tell one caller what another has submitted.
		_, _ = fmt.Fprintf(sum, "owner %s\n", who)
	}
	if policy := p.lang.Compile.Seccomp; policy != "" { // A build may have failed for what a profile refused then.
		_, _ = fmt.Fprintf(sum, "seccomp %s\n", policies[policy])
	}
	if p.skipsCheck() {
		_, _ = fmt.Fprintln(sum, "unchecked")
	}
	if h := p.request.Harness; h != nil {
		_, _ = fmt.Fprintf(sum, "harness %#v\n", *h)
	}
	if len(p.request.Flags) > 0 {
		_, _ = fmt.Fprintf(sum, "flags %q\n", p.request.Flags)
	}
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		source := p.files[name]
		_, _ = fmt.Fprintf(sum, "%q %s %t\n", name, source.Digest(), source.Executable)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func unavailable(field string, l *language.Language, reason string) *api.Error {
	if l.Install != "" && l.In == "" {
		reason += "; to install it: " + l.Install
	}
	return refuse.Invalid(refuse.Join(field, "language"), "%s is not available: %s", l.ID, reason)
}

// cleanText normalises the encoding of the plan's sources and headers. The request, and so
// the record, keeps the bytes as sent. A stored file that needs no change stays in the store.
func (b *Builder) cleanText(field string, p *plan) *api.Error {
	size := p.size
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		if _, isSource := slices.BinarySearch(p.layout.Sources, name); !isSource && !p.lang.IsHeader(name) {
			continue
		}
		source := p.files[name]
		sent, err := b.read(source, int(api.MaxSourceBytes))
		if err != nil {
			return refuse.Field(api.CodeInternal, field, "read %.80q: %v", p.layout.Files[name], err)
		}
		text := sourcetext.Clean(sent)
		if p.lang.Compile.ValidUTF8 {
			text, _ = unicode.UTF8.NewDecoder().Bytes(text) // It replaces what it cannot decode.
		}
		if !bytes.Equal(text, sent) {
			source.ID, source.Text, source.Base64 = "", nil, text
			if len(text) == 0 {
				source.Text, source.Base64 = new(""), nil
			}
			p.files[name] = source
			size += api.Size(len(text) - len(sent))
		}
	}
	if size > api.MaxSourceBytes {
		return refuse.TooLarge(field, "have %d bytes together once decoded; the most is %d", size, api.MaxSourceBytes)
	}
	return nil
}

// mayOutgrow reports whether cleanText could take the files past their bound.
func (p *plan) mayOutgrow() bool {
	most := api.Size(sourcetext.MaxSize(int64(p.size)))
	if p.lang.Compile.ValidUTF8 {
		most *= 2 // One byte can become three.
	}
	return most+api.Size(len(p.files)) > api.MaxSourceBytes
}
