package gojudge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

func (s *service) run(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	var req request
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		return invalid("the body is not a request: %v", err)
	}
	catalog, err := s.core.Catalog(ctx)
	if err != nil {
		return err
	}
	most := catalog.Status.Maximums
	if err := req.check(most); err != nil {
		return err
	}
	results, err := s.execute(ctx, &req, most)
	if errors.Is(err, client.ErrNotFound) {
		// Nothing ran. The daemon may have swept its copy of a src file.
		s.sources.forget()
		results, err = s.execute(ctx, &req, most)
	}
	if err == nil {
		err = s.cache(ctx, results)
	}
	if err == nil {
		s.writeResults(ctx, w, results)
	}
	return err
}

func (s *service) execute(ctx context.Context, req *request, most api.Limits) ([]*result, error) {
	caller := gateway.CallerOf(ctx)
	pipeline := api.Pipeline{Tenant: caller.Tenant(gateway.GoJudge), Share: caller.Share()}
	translator := planner{req.Pipes, most, s.opener()}
	var plans []*plan
	for i := range req.Commands {
		p, err := translator.plan(ctx, i, &req.Commands[i])
		if err != nil {
			return nil, fmt.Errorf("cmd[%d].%w", i, err)
		}
		plans, pipeline.Runs = append(plans, p), append(pipeline.Runs, p.run)
	}
	for _, p := range req.Pipes {
		joined := api.Pipe{From: api.Endpoint{Run: p.In.Index, FD: p.In.FD}, To: api.Endpoint{Run: p.Out.Index, FD: p.Out.FD}}
		if p.isRecorded() {
			joined.Record = min(max(api.Size(p.Max), 0), most.Output)
		}
		pipeline.Pipes = append(pipeline.Pipes, joined)
	}
	ran, err := s.send(ctx, pipeline)
	if err != nil {
		return nil, err
	}
	var results []*result
	for i, p := range plans {
		if ran.Results[i].Status == api.StatusInternalError {
			s.core.Config.Log.Error("a run failed", "error", ran.Results[i].Message)
		}
		results = append(results, p.result(&ran.Results[i]))
	}
	for i, p := range req.Pipes {
		if !p.isRecorded() {
			continue
		}
		var said api.Output
		if len(ran.Recorded) > 0 {
			said = ran.Recorded[i]
		}
		results[p.In.Index].add(p.Name, contentOf(said))
	}
	return results, nil
}

func (s *service) send(ctx context.Context, pipeline api.Pipeline) (*api.PipelineResult, error) {
	if len(pipeline.Runs) > 1 {
		return s.daemon.RunPipeline(ctx, pipeline)
	}
	run := pipeline.Runs[0]
	run.Tenant, run.Share = pipeline.Tenant, pipeline.Share
	ran, err := s.daemon.Run(ctx, run)
	if err != nil {
		return nil, err
	}
	return &api.PipelineResult{Results: []api.Result{*ran}}, nil
}

// opener returns open for one request. Naming small files many times must not make it large,
// so what goes beyond the size of a body is sent by id.
func (s *service) opener() func(context.Context, *file) (api.Source, error) {
	room := s.core.Config.MaxBody
	return func(ctx context.Context, f *file) (api.Source, error) {
		source, err := s.open(ctx, f)
		data := source.Inline()
		if room -= api.Size(len(data)); err != nil || room >= 0 || len(data) == 0 {
			return source, err
		}
		stored, err := content{inline: data}.store(ctx, s.daemon)
		return stored.source(), err
	}
}

// open returns an input's content. Where several keys are set, the order is go-judge's.
func (s *service) open(ctx context.Context, f *file) (api.Source, error) {
	switch {
	case f.Src != nil:
		return s.sources.read(ctx, s.daemon, gateway.CallerOf(ctx).SourceDirs(), *f.Src)
	case f.Content != nil:
		return api.Text(*f.Content), nil
	}
	kept, found := s.table(ctx).get(*f.FileID)
	if !found {
		return api.Source{}, refusal{http.StatusInternalServerError, fmt.Sprintf("file not exists with id %.80q", *f.FileID)}
	}
	return kept.source(), nil
}

// cache turns the files of copyOutCached into ids: all of them, or none.
func (s *service) cache(ctx context.Context, results []*result) (err error) {
	var added []string
	for _, res := range results {
		for name, c := range res.files {
			if !res.cached[name] || err != nil {
				continue
			}
			var id string
			if id, err = s.keep(ctx, name, c); err == nil {
				added, res.FileIDs[name] = append(added, id), id
				delete(res.files, name)
			}
		}
	}
	if err != nil {
		for _, id := range added {
			s.table(ctx).remove(id)
		}
	}
	return err
}
