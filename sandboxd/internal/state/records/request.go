package records

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
)

// Request is a submission as it is stored. The problem is apart from the rest,
// so that a contest's submissions share one copy of it.
type Request struct {
	// Hash is the same for equal requests, however their JSON was laid out.
	Hash api.Digest

	own, problem           document
	ownFiles, problemFiles []api.FileID
	images                 []api.ImageDigest
}

// Encode prepares a submission for Add. Until then its inline content must stay valid, and
// nothing that it points to may change but the tests' names.
func Encode(submission *api.Submission) (*Request, error) {
	rest := *submission
	rest.Problem = api.Problem{}
	own, err := newDocument(&rest)
	if err != nil {
		return nil, fmt.Errorf("encode the submission: %w", err)
	}
	asSent := submission.Problem
	asSent.Tests = slices.Clone(asSent.Tests)
	problem, err := newDocument(&asSent)
	if err != nil {
		return nil, fmt.Errorf("encode the problem: %w", err)
	}
	r := &Request{
		own: own, problem: problem, images: namedImages(submission),
		ownFiles: rest.StoredFiles().IDs(), problemFiles: (&api.Submission{Problem: submission.Problem}).StoredFiles().IDs(),
	}
	r.Hash = hash([]byte(own.hash + problem.hash))
	return r, nil
}

// Files lists the stored files that the request names, once each.
func (r *Request) Files() []api.FileID { return distinct(slices.Concat(r.ownFiles, r.problemFiles)) }

// Size is the most that storing the request adds, but for the indexes.
func (r *Request) Size() api.Size { return api.Size(r.own.Size + r.problem.Size) }

func hash(data []byte) api.Digest { return api.Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(data))) }

// outputFiles lists the stored files that a report points at.
func outputFiles(report *api.Report) []api.FileID {
	var ids []api.FileID
	if report.Compile != nil {
		ids = append(ids, report.Compile.Stdout.ID, report.Compile.Stderr.ID)
	}
	for i := range report.Tests {
		for _, output := range []*api.Output{report.Tests[i].Stdout, report.Tests[i].Stderr} {
			if output != nil {
				ids = append(ids, output.ID)
			}
		}
	}
	return ids
}

// distinct sorts values in place, and drops repeats and the empty one.
func distinct[T ~string](values []T) []T {
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value T) bool { return value == "" })
}

// audit describes a request by its hashes.
func audit(head *Head, submission *api.Submission) api.Record {
	problem := &submission.Problem
	record := api.Record{
		ID: head.ID, Tenant: head.Tenant, Priority: head.Priority, IdempotencyKey: sentKey(head.Key), Caller: head.Caller, ReplayOf: head.ReplayOf,
		Filing: head.Filing, ProblemHash: head.ProblemHash, Limits: problem.Limits, CheckerKind: problem.Checker.Kind,
		Sources: digests(submission.Files), Grader: digests(problem.Grader.Files), Checker: digests(problem.Checker.Files),
	}
	if run := submission.Run; run != nil {
		record.Limits = run.Limits
		test := api.TestRecord{Input: run.Test().Input.Digest(), Answer: run.Answer.Digest()}
		for i := range submission.Tests() {
			test.Name = strconv.Itoa(i + 1)
			record.Tests = append(record.Tests, test)
		}
		return record
	}
	if problem.Interactor != nil {
		record.Interactor = digests(problem.Interactor.Files)
	} else if record.UnitTests = problem.UnitTests.Digest(); record.UnitTests == "" {
		record.CheckerKind = cmp.Or(record.CheckerKind, api.CheckerTokens)
	}
	if problem.Scorer != nil {
		record.Scorer = digests(problem.Scorer.Files)
	}
	for i := range problem.Tests {
		record.Tests = append(record.Tests, auditTest(i, &problem.Tests[i]))
	}
	return record
}

func auditTest(i int, test *api.Test) api.TestRecord {
	input := test.Input.Digest()
	record := api.TestRecord{
		Name: cmp.Or(test.Name, strconv.Itoa(i+1)), Hidden: test.Hidden,
		Input: input, Answer: test.Answer.Digest(), Files: digests(test.Files),
	}
	if test.Hidden {
		record.Input = api.Seal(input, input)
		if record.Answer != "" {
			record.Answer = api.Seal(input, record.Answer)
		}
		for name, digest := range record.Files {
			record.Files[name] = api.Seal(input, digest)
		}
	}
	return record
}

func digests(files map[string]api.Source) map[string]api.Digest {
	byName := make(map[string]api.Digest, len(files))
	for name, source := range files {
		byName[name] = source.Digest()
	}
	return byName
}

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
	if s.Problem.Scorer != nil {
		images = append(images, api.ImageDigest(s.Problem.Scorer.Image))
	}
	return distinct(images)
}
