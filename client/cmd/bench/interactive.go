package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	roundTrips        = 100_000
	interactiveRounds = 3
	namePinned        = "bare pair, one core"
	nameUnpinned      = "bare pair, unpinned"
	echoSource        = `#include <unistd.h>
int main() {
    for (long n; read(0, &n, sizeof n) == sizeof n;)
        if (n == 0 || write(1, &n, sizeof n) != sizeof n) return n != 0;
    return 1;
}
`
	// askSource accepts with 42 where it has the arguments of a Kattis interactor.
	askSource = `#include <unistd.h>
int main(int argc, char **) {
    for (long n = %d, reply; write(1, &n, sizeof n) == sizeof n; n--) {
        if (n == 0) return argc > 1 ? 42 : 0;
        if (read(0, &reply, sizeof reply) != sizeof reply || reply != n) break;
    }
    return 43;
}
`
)

func measureInteractive(ctx context.Context, b *bench) error {
	trips := min(roundTrips, b.scaled(roundTrips))
	interactor := fmt.Sprintf(askSource, trips)
	echo, echoErr := b.build(ctx, "g++", "echo", echoSource)
	ask, askErr := b.build(ctx, "g++", "ask", interactor)
	if err := errors.Join(echoErr, askErr); err != nil {
		return err
	}
	submission := api.Submission{Language: "cpp", Files: cppFiles(echoSource), Problem: api.Problem{
		Limits: echo.limits(), Tests: []api.Test{{Input: api.Text("")}},
		Interactor: &api.Interactor{
			Kind: api.CheckerKattis, Program: api.Program{Language: "cpp", Files: cppFiles(interactor), Limits: ask.limits()},
		},
	}}
	judged := submitter(ctx, b.sandboxd, submission)
	if _, err := judged(0); err != nil { // This one compiles.
		return err
	}
	pair := func(int) (usage, error) { return pipePair(ctx, echo, ask) }
	all := []*series{{name: namePinned, start: onOneCore(pair)}, {name: nameUnpinned, start: pair}, {name: nameSandboxd, start: judged}}
	if b.goJudge != nil {
		start, err := b.goJudge.pair(ctx, echo, ask)
		if err != nil {
			return err
		}
		all = append(all, &series{name: nameGoJudge, start: start})
	}
	rounds := b.scaled(interactiveRounds)
	for _, s := range all {
		s.clients, s.runs = 1, rounds
	}
	if err := b.interleave(ctx, all, 0, rounds); err != nil {
		return err
	}
	b.report.table(wholeTable(fmt.Sprintf("%d round trips of 8 bytes; medians of %d.", trips, rounds), all))
	name := fmt.Sprint(trips, " interactive round trips, whole request")
	b.report.targets = append(b.report.targets,
		compare(name, all, namePinned, medianLatency, ms).ceilings(1.2, 1.05),
		compare(name, all, nameUnpinned, medianLatency, ms).ceilings(1.2, 1.05))
	return nil
}

// wholeTable sets what the caller waited beside what the program took.
func wholeTable(caption string, all []*series) *table {
	t := newTable(caption, "", "whole request", "program's wall", "program's CPU")
	for _, s := range all {
		t.add(s.name, ms(s.latency.median()), ms(s.wall.median()), ms(s.cpu.median()))
	}
	return t
}

// pipePair joins two bare programs by two pipes, and returns the solution's usage.
func pipePair(ctx context.Context, solution, interactor job) (usage, error) {
	first, second := exec.CommandContext(ctx, interactor.program), exec.Command(solution.program)
	questions, err := first.StdoutPipe()
	if err != nil {
		return usage{}, err
	}
	replies, err := first.StdinPipe()
	if err != nil {
		return usage{}, err
	}
	if err := first.Start(); err != nil {
		return usage{}, err
	}
	// Both ends are files, so the solution gets them itself and nothing copies.
	second.Stdin, second.Stdout = questions, replies
	used, err := spawn(ctx, second)
	_ = replies.Close() // An interactor that still waits now ends.
	return used, errors.Join(err, first.Wait())
}

// onOneCore has the children of start inherit an affinity of one core.
func onOneCore(start starter) starter {
	return func(client int) (usage, error) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var allowed, one unix.CPUSet
		if err := unix.SchedGetaffinity(0, &allowed); err != nil {
			return usage{}, os.NewSyscallError("sched_getaffinity", err)
		}
		for cpu := 0; one.Count() == 0; cpu++ {
			if allowed.IsSet(cpu) {
				one.Set(cpu)
			}
		}
		if err := unix.SchedSetaffinity(0, &one); err != nil {
			return usage{}, os.NewSyscallError("sched_setaffinity", err)
		}
		used, err := start(client)
		return used, errors.Join(err, os.NewSyscallError("sched_setaffinity", unix.SchedSetaffinity(0, &allowed)))
	}
}

// pair joins two programs by direct pipes, without go-judge's proxy.
func (g *goJudge) pair(ctx context.Context, solution, interactor job) (starter, error) {
	var commands []goJudgeCommand
	var pipes []goJudgePipe
	for i, j := range []job{solution, interactor} {
		command, err := g.command(ctx, j)
		if err != nil {
			return nil, err
		}
		command.Files[0], command.Files[1] = nil, nil
		commands = append(commands, command)
		pipes = append(pipes, goJudgePipe{Writer: goJudgeEnd{Index: i, FD: 1}, Reader: goJudgeEnd{Index: 1 - i, FD: 0}})
	}
	return func(int) (usage, error) {
		result, err := g.expect(ctx, goJudgeAccepted, pipes, commands...)
		return result.usage(), err
	}, nil
}
