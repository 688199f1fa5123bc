package terminal

import (
	"context"
	"errors"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

func (g *group) open(session *workspace.Session, spec *api.TerminalSpec) (*Viewer, error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	if t := g.oldest(func(t *terminal) bool { return t.name != "" && t.name == spec.Name }); t != nil {
		if t.life.Err() == nil {
			return g.reuse(t, spec)
		}
		<-t.done // Its name is about to be free.
	}
	viewer, err := g.start(session, spec)
	// The bound may also be the workspace's own, which counts the terminals of commands too.
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.CodeQuotaExceeded && refusal.Field == "" {
		if g.evict() {
			return g.start(session, spec)
		}
	}
	// This leaves room for the terminals of commands, which cannot evict.
	if err == nil && g.count() > api.KeptTerminals {
		g.evict()
	}
	return viewer, err
}

func (g *group) reuse(t *terminal, spec *api.TerminalSpec) (*Viewer, error) {
	if !spec.Reuse {
		return nil, refuse.Field(api.CodeInUse, "name", "the terminal %q is running already", spec.Name)
	}
	if spec.Record {
		if err := t.record(g.folder); err != nil {
			return nil, err
		}
	}
	return t.attach(false)
}

// evict ends the oldest terminal that has neither a name nor a viewer, if there is one.
func (g *group) evict() bool {
	t := g.oldest(func(t *terminal) bool { return t.name == "" && t.output.watchers() == 0 })
	if t != nil {
		t.hangUp(errEvicted)
		<-t.done
	}
	return t != nil
}

func (g *group) start(session *workspace.Session, spec *api.TerminalSpec) (*Viewer, error) {
	if g.count() >= api.MaxTerminals {
		return nil, refuse.Request(api.CodeQuotaExceeded, "the workspace has %d terminals, which is the most: close one", api.MaxTerminals)
	}
	inWorkspace, leave := session.Context(g.set.life)
	t := newTerminal(inWorkspace, spec)
	viewer, err := t.attach(false)
	if err == nil && spec.Record {
		err = t.record(g.folder)
	}
	if err == nil {
		command := api.Command{Argv: spec.Argv, Env: spec.Env, Dir: spec.Dir, Terminal: new(t.describe().Size), Timeout: spec.Timeout}
		t.process, err = session.Start(&command, t, t)
	}
	if err != nil {
		if t.recording != nil {
			t.recording.discard(t.describe(), inWorkspace.Err() != nil)
		}
		leave()
		return nil, err
	}
	g.add(t)
	g.set.hold(g)
	g.log.Info("terminal opened", "terminal", t.id, "name", t.name, "record", spec.Record)
	go g.run(t, leave)
	return viewer, nil
}

// run sees a terminal to its end. Viewers hear of that last, so they find its recording complete.
func (g *group) run(t *terminal, leave context.CancelFunc) {
	defer g.set.release(g)
	defer leave()
	go t.feed()
	result := t.process.Wait(t.life)
	g.retire(t.finish(result))
	g.log.Info("terminal ended", "terminal", t.id, "status", result.Status, "message", result.Message)
	t.output.close(result)
	close(t.done)
}
