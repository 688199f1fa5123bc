package records

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	bolt "go.etcd.io/bbolt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

// Format 1. SEQ counts submissions in order of acceptance, and TIME is that of
// acceptance in Unix nanoseconds; both are 8 bytes, big-endian. TENANT is the
// SHA-256 of the name, so that erasing leaves no name in the tree's inner keys.
//
// A blob is a bucket with the one key "json". bbolt writes a whole leaf for each
// change, so a large plain value would be written again with each neighbour.
const (
	metaBucket     = "meta"       // "format" -> decimal version
	headBucket     = "heads"      // SEQ -> Head
	requestBucket  = "requests"   // SEQ -> blob of api.Submission, without its problem
	outcomeBucket  = "outcomes"   // SEQ -> blob of Outcome
	openBucket     = "unfinished" // SEQ -> nothing
	problemBucket  = "problems"   // hash -> blob of api.Problem
	fileBucket     = "files"      // hash of a problem -> blob of []api.FileID
	useBucket      = "uses"       // hash of a problem, SEQ -> nothing
	idBucket       = "ids"        // id -> SEQ
	keyBucket      = "keys"       // SHA-256 of TENANT and the idempotency key -> SEQ
	timeBucket     = "by_time"    // TIME, SEQ -> nothing
	byTenantBucket = "by_tenant"  // TENANT, TIME, SEQ -> nothing
	// Open adds this one, which older daemons neither make nor keep up. See terms.go.
	termBucket = "by_term" // TERM, TIME, SEQ -> nothing
	// Likewise. See needs.go and reindex.go.
	needBucket = "needs"

	// In metaBucket, stampKey has the number of the last stamped commit, and unindexedKey
	// the first SEQ that needBucket lacks while it is being built.
	stampKey     = "needs_commit"
	unindexedKey = "needs_from"

	formatKey = "format"
	blobKey   = "json"
	seqBytes  = 8
)

func buckets() []string {
	return []string{
		metaBucket, headBucket, requestBucket, outcomeBucket, openBucket, problemBucket,
		fileBucket, useBucket, idBucket, keyBucket, timeBucket, byTenantBucket,
	}
}

// Head is the small part of a record.
type Head struct {
	api.Summary
	Caller api.Caller `json:"caller"`
	// Key is the idempotency key, as sent or as OwnKey gives it.
	Key string `json:"key,omitempty"`
	// RequestHash tells a repeat of the request from another one with the same Key.
	RequestHash api.Digest `json:"request_hash"`
	ProblemHash api.Digest `json:"problem_hash"`
	// Files are the stored files that the record names outside its problem.
	Files []api.FileID `json:"files,omitempty"`
	// Image is that of the contestant's program. Images are those of all programs.
	Image  api.ImageDigest   `json:"image,omitempty"`
	Images []api.ImageDigest `json:"images,omitempty"`
	// Builds are the keys of its programs in the build cache.
	Builds []string `json:"builds,omitempty"`
	// Cores and Memory are what one test needs, so that they can be kept for it after a restart.
	Cores  int      `json:"cores,omitzero"`
	Memory api.Size `json:"memory_bytes,omitzero"`
	// Share is the request's, and SingleRun says that it has a run in place of a problem.
	Share     float64 `json:"share,omitzero"`
	SingleRun bool    `json:"single_run,omitzero"`
	// Attempts counts the launches that SetAttempts was told of.
	Attempts int `json:"attempts,omitzero"`
	// Limits are kept until the submission is done. Older daemons stored none.
	Limits Limits `json:"limits,omitzero"`
}

// Owner is who sent the submission. Every format-1 record has that, so those from
// before callers were kept apart have an owner too.
func (h *Head) Owner() owner.ID { return owner.Of(h.Caller.UID) }

// OwnKey returns an idempotency key that no other owner's can equal, since a client
// cannot send a NUL. For owner.Everyone, or without a key, it returns key.
func OwnKey(who owner.ID, key string) string {
	if who == owner.Everyone || key == "" {
		return key
	}
	return string(who) + "\x00" + key
}

// sentKey undoes OwnKey.
func sentKey(key string) string { return key[strings.IndexByte(key, 0)+1:] }

// Limits are the operator's limits as they were when a submission was acknowledged.
type Limits struct {
	Default api.Limits `json:"default"`
	Max     api.Limits `json:"max"`
	Compile api.Limits `json:"compile"`
	// ValidatorMemory is the default for checkers and interactors.
	ValidatorMemory api.Size `json:"referee_memory_bytes"`
}

// Outcome is what judging adds to a record.
type Outcome struct {
	Report      api.Report      `json:"report"`
	Environment api.Environment `json:"environment"`
	// Builds go into the Head.
	Builds []string `json:"-"`
}

// entry is a key and its value in one of the buckets that only point at records.
type entry struct {
	bucket     string
	key, value []byte
}

// index lists the entries that lead to a record for as long as it is kept.
func (h *Head) index(seq []byte) []entry {
	place := h.place(seq)
	entries := []entry{
		{idBucket, []byte(h.ID), seq},
		{useBucket, slices.Concat([]byte(h.ProblemHash), seq), nil},
		{timeBucket, place, nil},
		{byTenantBucket, slices.Concat(tenantKey(h.Tenant), place), nil},
	}
	for _, term := range h.terms() {
		entries = append(entries, entry{termBucket, slices.Concat(term, place), nil})
	}
	if h.Key != "" {
		entries = append(entries, entry{keyBucket, idempotencyKey(h.Tenant, h.Key), seq})
	}
	return entries
}

// place is TIME, SEQ: where the record is in the order of lists.
func (h *Head) place(seq []byte) []byte { return slices.Concat(timeKey(h.SubmittedAt), seq) }

func timeKey(t time.Time) []byte {
	// Sub saturates, where UnixNano would wrap.
	nanos := min(max(t.Sub(time.Unix(0, 0)), 0), math.MaxInt64)
	return binary.BigEndian.AppendUint64(nil, uint64(nanos))
}

func tenantKey(tenant string) []byte {
	sum := sha256.Sum256([]byte(tenant))
	return sum[:]
}

func idempotencyKey(tenant, key string) []byte {
	sum := sha256.Sum256(append(tenantKey(tenant), key...))
	return sum[:]
}

// seqOf copies the SEQ at the end of a key.
func seqOf(key []byte) []byte { return bytes.Clone(key[len(key)-seqBytes:]) }

func marshal(value any) ([]byte, error) {
	return json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

func unmarshal(data []byte, value any) error {
	if err := json.Unmarshal(data, value); err != nil {
		return damaged(err)
	}
	return nil
}

// tables reads and writes the layout within one transaction.
type tables struct{ tx *bolt.Tx }

func (t tables) in(bucket string) *bolt.Bucket {
	b := t.tx.Bucket([]byte(bucket))
	switch bucket {
	case headBucket, requestBucket, outcomeBucket, timeBucket:
		b.FillPercent = 0.9 // They grow at the end only.
	}
	return b
}

func (t tables) head(seq []byte) (head Head, err error) {
	err = unmarshal(t.in(headBucket).Get(seq), &head)
	return head, err
}

// find follows a key of idBucket or keyBucket.
func (t tables) find(bucket string, key []byte) (seq []byte, head Head, err error) {
	if seq = bytes.Clone(t.in(bucket).Get(key)); seq == nil {
		return nil, head, ErrNotFound
	}
	head, err = t.head(seq)
	return seq, head, err
}

func (t tables) putHead(seq []byte, head *Head) error {
	data, err := marshal(head)
	if err != nil {
		return err
	}
	return t.in(headBucket).Put(seq, data)
}

// blob is valid until the transaction ends. It is nil if there is none.
func (t tables) blob(bucket string, key []byte) []byte {
	if b := t.in(bucket).Bucket(key); b != nil {
		return b.Get([]byte(blobKey))
	}
	return nil
}

func (t tables) putBlob(bucket string, key, data []byte) error {
	b, err := t.in(bucket).CreateBucket(key)
	if err != nil {
		return err
	}
	return b.Put([]byte(blobKey), data)
}

func (t tables) problemFiles(hash api.Digest) (files []api.FileID, err error) {
	err = unmarshal(t.blob(fileBucket, []byte(hash)), &files)
	return files, err
}
