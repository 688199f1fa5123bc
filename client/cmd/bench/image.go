package main

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
)

const nameHostRoot = "host root"

func measureImage(ctx context.Context, b *bench) error {
	empty, err := b.build(ctx, "gcc", "empty", emptySource)
	if err != nil {
		return err
	}
	onHost, err := b.sandboxd.request(ctx, empty)
	if err != nil {
		return err
	}
	// The program comes from the store in both, so that only the root differs.
	inImage := onHost
	if inImage.Image, err = b.importImage(ctx, "empty", nil); err != nil {
		return err
	}
	of := func(name string, request api.Run) *series {
		return &series{name: name, clients: 1, runs: b.runs, start: func(int) (usage, error) {
			result, err := b.sandboxd.expect(ctx, request, api.StatusOK)
			return usageOf(result.Usage), err
		}}
	}
	host, image := of(nameHostRoot, onHost), of("image", inImage)
	boxes, err := b.settle(ctx)
	if err != nil {
		return err
	}
	rounds := max(1, b.runs/max(minBlockRuns, blockPerBox*boxes.Ready))
	if err := b.interleave(ctx, []*series{host, image}, warmUpRuns, rounds); err != nil {
		return err
	}

	t := newTable(fmt.Sprintf("Blocks of %d runs take turns.", b.runs/rounds), "", "runs", "median", "p99", "machine CPU/run")
	for _, s := range []*series{host, image} {
		t.add(s.name, fmt.Sprint(s.runs), ms(s.latency.median()), ms(s.latency.percentile(99)), ms(s.machinePerRun()))
	}
	b.report.table(t)
	b.report.targets = append(b.report.targets, target{
		name: "median latency in an image", against: nameHostRoot, format: ms,
		figure: image.latency.median(), reference: host.latency.median(),
	}.ceilings(1.1, 1))
	return nil
}

// importImage returns the tag of an image that has one program.
func (b *bench) importImage(ctx context.Context, name string, program []byte) (string, error) {
	const tag = "bench"
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(program))})
	if err == nil {
		_, err = w.Write(program)
	}
	if err = errors.Join(err, w.Close()); err == nil {
		_, err = b.sandboxd.ImportImage(ctx, &archive, tag)
	}
	return tag, err
}
