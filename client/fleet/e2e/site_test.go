//go:build fleet

package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/natstest"
)

// patience ends a wait for what will never come.
const patience = 90 * time.Second

const workStream, resultsStream = "SANDBOXD_WORK", "KV_SANDBOXD_RESULTS"

// TestMain runs all tests at once, since they mostly wait for claims to lapse.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	m.Run()
}

// site is a fleet of real processes.
type site struct {
	servers []*natstest.Server
	hosts   map[string]*host
	client  *fleet.Client
	// js sees the broker without the code under test.
	js jetstream.JetStream
}

// startSite starts one server or a cluster of three, and returns once every host takes jobs.
func startSite(t *testing.T, servers, hosts int) *site {
	// The test's own folder has too long a name for a socket.
	dir, err := os.MkdirTemp("", "sandboxd-fleet-")
	must(t, err)
	s := &site{hosts: map[string]*host{}}
	t.Cleanup(func() {
		for _, server := range s.servers {
			server.Kill()
		}
		must(t, os.RemoveAll(dir))
	})
	if servers == 1 {
		server, err := natstest.Start(t.Context(), dir, "")
		must(t, err)
		s.servers = append(s.servers, server)
	} else {
		s.servers, err = natstest.StartCluster(t.Context(), dir, "")
		must(t, err)
	}
	url := natstest.URLs(s.servers...)
	s.client, err = fleet.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(s.client.Close)
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond))
	must(t, err)
	t.Cleanup(conn.Close)
	s.js, err = jetstream.New(conn)
	must(t, err)
	s.keepRevisions(t)

	for i := range hosts {
		name := fmt.Sprint("judge", i+1)
		s.hosts[name] = startHost(t, dir, name, url)
	}
	eventually(t, "every worker is ready", func() bool {
		overview, err := s.client.Overview(t.Context())
		must(t, err)
		return len(slices.DeleteFunc(overview.Workers, func(w fleet.Worker) bool { return w.State != fleet.WorkerReady })) == hosts
	})
	return s
}

// stream waits out an election.
func (s *site) stream(t *testing.T, name string) (stream jetstream.Stream) {
	eventually(t, name+" answers", func() bool {
		var err error
		stream, err = s.js.Stream(t.Context(), name)
		return err == nil
	})
	return stream
}

// keepRevisions makes the broker keep every write to a record. Unlike a subscriber, that misses none in a crash.
func (s *site) keepRevisions(t *testing.T) {
	config := s.stream(t, resultsStream).CachedInfo().Config
	config.MaxMsgsPerSubject = 1000
	_, err := s.js.UpdateStream(t.Context(), config)
	must(t, err)
}

// revisions returns all that each record has been, by id.
func (s *site) revisions(t *testing.T) map[string][]broker.Record {
	stream := s.stream(t, resultsStream)
	all := map[string][]broker.Record{}
	for sequence := range stream.CachedInfo().State.LastSeq {
		var message *jetstream.RawStreamMsg
		eventually(t, "a replica has the revision", func() bool {
			var err error
			message, err = stream.GetMsg(t.Context(), sequence+1)
			return err == nil
		})
		var record broker.Record
		must(t, json.Unmarshal(message.Data, &record))
		all[record.ID] = append(all[record.ID], record)
	}
	return all
}

func (s *site) awaitEmptyQueue(t *testing.T) {
	eventually(t, "the queue is empty", func() bool { return s.stream(t, workStream).CachedInfo().State.Msgs == 0 })
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("after %v it is still not so that %s", patience, what)
		}
	}
}
