package broker

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// maxLanguageBytes keeps a subject short.
const maxLanguageBytes = 64

// Needs is what a host must have to do a job.
type Needs struct {
	Toolchains []Toolchain `json:"t"`
	CPUs       int         `json:"c"`
}

// Toolchain is a language, by id or alias, in an image or else as the host has it.
type Toolchain struct {
	Language string `json:"l"`
	Image    string `json:"i,omitempty"`
}

// Lane is a subject of the work queue. It tells a worker what waits there without
// fetching it, so that the worker can choose by priority, tenant and needs.
//
// A consumer delivers in order of arrival, so tenants cannot share one without waiting
// behind each other's floods. One for every tenant would be thousands. So tenants share a
// consumer for one job each, and only a tenant with more gets its own for the rest.
type Lane struct {
	Priority api.Priority
	Needs    Needs
	Tenant   string
	// Backlog marks the tenant's own lane.
	Backlog bool
}

// Part is a toolchain that a request needs, with the fields that name it.
type Part struct {
	Toolchain
	LanguageField, ImageField string
}

// SubmissionParts lists the contestant's toolchain, and then those of the problem's programs.
func SubmissionParts(s *api.Submission) (parts []Part) {
	p := &s.Problem
	add := func(prefix string, toolchains ...Toolchain) {
		for _, t := range toolchains {
			part := Part{t, prefix + "language", prefix + "image"}
			if p.Image != "" {
				part.ImageField = "problem.image"
			}
			parts = append(parts, part)
		}
	}
	addProgram := func(prefix string, program *api.Program) {
		if program != nil && program.Language != "" {
			add(prefix, toolchainsOf(program.Language, cmp.Or(p.Image, program.Image), program.Files)...)
		}
	}
	if s.Language != api.LanguageOutput {
		add("", Toolchain{s.Language, cmp.Or(p.Image, s.Image)})
	}
	addProgram("problem.checker.", &p.Checker.Program)
	addProgram("problem.scorer.", p.Scorer)
	if p.Interactor != nil {
		addProgram("problem.interactor.", &p.Interactor.Program)
	}
	return parts
}

// ExecutionParts is SubmissionParts for an execution.
func ExecutionParts(e *api.Execution) []Part {
	parts := []Part{{Toolchain{e.Language, e.Image}, "language", "image"}}
	if e.Peer != nil {
		parts = append(parts, Part{Toolchain{e.Peer.Language, e.Peer.Image}, "peer.language", "peer.image"})
	}
	return parts
}

// SubmissionLane checks all that becomes part of a subject. A daemon checks the rest.
func SubmissionLane(s *api.Submission) (Lane, error) {
	limits := s.Problem.Limits
	if s.Run != nil {
		limits = s.Run.Limits
	}
	return newLane(s.Priority, s.Tenant, SubmissionParts(s), limits.CPUs)
}

// ExecutionLane is SubmissionLane for an execution.
func ExecutionLane(e *api.Execution) (Lane, error) {
	return newLane(e.Priority, e.Tenant, ExecutionParts(e), e.Limits.CPUs)
}

// toolchainsOf returns what one program needs. A script that runs on the host also
// needs the tools for the sources that it brings.
func toolchainsOf(language, image string, files map[string]api.Source) []Toolchain {
	toolchains := []Toolchain{{language, image}}
	if language != api.LanguageScript || image != "" {
		return toolchains
	}
	_, builds := files["build"]
	for _, name := range slices.Sorted(maps.Keys(files)) {
		tool := map[string]string{".c": "c", ".cc": "cpp", ".cpp": "cpp", ".py": "python"}[path.Ext(name)]
		if t := (Toolchain{Language: tool}); (tool == "python" || tool != "" && builds) && !slices.Contains(toolchains, t) {
			toolchains = append(toolchains, t)
		}
	}
	return toolchains
}

func newLane(priority api.Priority, tenant string, parts []Part, cpus int) (Lane, error) {
	needs := Needs{CPUs: max(cpus, 1)}
	for _, part := range parts {
		needs.Toolchains = append(needs.Toolchains, part.Toolchain)
	}
	needs.Toolchains = slices.Compact(needs.Toolchains)
	lane := Lane{Priority: cmp.Or(priority, api.PriorityLive), Needs: needs, Tenant: tenant}
	if lane.Priority != api.PriorityLive && lane.Priority != api.PriorityBatch {
		return lane, contract.Invalid("priority", "%.40q is neither %s nor %s", priority, api.PriorityLive, api.PriorityBatch)
	}
	if err := contract.CheckTenant(tenant); err != nil {
		return lane, err
	}
	for _, t := range parts {
		if t.Language == "" || len(t.Language) > maxLanguageBytes || !utf8.ValidString(t.Language) {
			return lane, contract.Invalid(t.LanguageField, "%.80q is not the id of a language", t.Language)
		}
		if err := api.CheckImageRef(t.Image); t.Image != "" && err != nil {
			return lane, contract.Refusal{Cause: &api.Error{
				Code: api.CodeNotFound, Field: t.ImageField, Message: t.ImageField + ": there is no such image: " + err.Error(),
			}}
		}
	}
	if len(lane.Subject()) > maxSubjectBytes {
		return lane, contract.Invalid("language", "the names of the languages and images are too long together")
	}
	return lane, nil
}

// maxSubjectBytes leaves room in a server's control line for the prefix of its API and an inbox.
const maxSubjectBytes = 3500

const frontToken, backlogToken = "front", "backlog"

// Subject is PRIORITY.NEEDS.PLACE.TENANT below workSubjects. What users wrote is encoded.
func (l Lane) Subject() string {
	needs, _ := json.Marshal(l.Needs) // strings and numbers
	place := frontToken
	if l.Backlog {
		place = backlogToken
	}
	return workSubjects + strings.Join([]string{string(l.Priority), base64.RawURLEncoding.EncodeToString(needs), place, laneToken(l.Tenant)}, ".")
}

// laneToken has a prefix since a token cannot be empty, as a tenant can.
func laneToken(tenant string) string {
	return "t" + base64.RawURLEncoding.EncodeToString([]byte(tenant))
}

func parseLane(subject string) (l Lane, ok bool) {
	tokens := strings.Split(strings.TrimPrefix(subject, workSubjects), ".")
	if len(tokens) != 4 {
		return l, false
	}
	needs, _ := base64.RawURLEncoding.DecodeString(tokens[1])
	tenant, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(tokens[3], "t"))
	l = Lane{Priority: api.Priority(tokens[0]), Tenant: string(tenant), Backlog: tokens[2] == backlogToken}
	// Encoding it again gives a different subject if any token failed to decode.
	return l, json.Unmarshal(needs, &l.Needs) == nil && l.Subject() == subject
}

// Filter is the subjects of the consumer that serves the lane.
func (l Lane) Filter() string {
	subject := l.Subject()
	if l.Backlog {
		return subject
	}
	return subject[:strings.LastIndexByte(subject, '.')] + ".*"
}

func consumerName(filter string) string {
	sum := sha256.Sum256([]byte(filter))
	return hex.EncodeToString(sum[:16])
}
