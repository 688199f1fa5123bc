package isolatecli_test

import (
	"fmt"
	"testing"
)

// verdict shortens a meta file to the keys that a judge decides by.
const verdict = `verdict() { grep -hE '^(status|exitcode|exitsig|killed|cg-oom-killed):' "$@" | sort | xargs; }
`

// These are the options and the order of calls of Piston 3.1.1.
func TestPistonsCallsWork(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	const piston = verdict + `
		stage() {
			exec isolate --run -b$1 --meta=meta.txt --cg -s -c /box/submission -E HOME=/tmp -E PATH=/usr/bin:/bin -E PISTON_LANGUAGE=sh \
				--dir=/piston=$PWD/package --dir=/etc:noexec --processes=64 --open-files=2048 --fsize=10000 \
				--wall-time=$3 --time=30 --extra-time=0 --cg-mem=64000 -- /bin/bash /piston/$2 file0.code
		}
		mkdir -p -m 755 package; echo 'cp $1 a.out; chmod +x a.out' >package/compile; echo 'exec ./a.out' >package/run
		first=$(isolate --init --cg -b1)/box; mkdir $first/submission; printf '#!/bin/sh\n%%s\n' '%s' >$first/submission/file0.code
		(stage 1 compile 30)
		mv $first/submission $(isolate --init --cg -b2)/box/submission
		%s
		verdict meta.txt; isolate --cleanup --cg -b1; isolate --cleanup --cg -b2`
	for _, c := range []struct{ program, run, want string }{
		{"read n; echo $((n+1))", "echo 41 | stage 2 run 30", "out 42\nout exitcode:0"},
		{"exec sleep 1000", "(stage 2 run 0.05)", "out killed:1 status:TO"},
		{"exec dd if=/dev/zero of=/dev/null bs=200M count=1", "(stage 2 run 30)", "out cg-oom-killed:1 exitsig:9 status:SG"},
		{
			"exec yes", "mkfifo flood; stage 2 run 30 >flood & { head -c 1024 >/dev/null; kill -ABRT $!; wait; } <flood",
			"out killed:1 status:XX\nerr Sandbox keeper received fatal signal 6",
		},
		// Piston cleans up at once after a kill, and reads a meta file that is still empty.
		{"echo; exec sleep 1000", "mkfifo up; stage 2 run 30 >up & { read line; kill -KILL $!; wait; } <up 2>/dev/null; wc -c <meta.txt", "out 0\nout"},
	} {
		s.expect(t, fmt.Sprintf(piston, c.program, c.run), "exit 0\n"+c.want)
	}
}

// These are the options and the order of calls of CMS's Communication task type.
func TestCMSsCallsWork(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	const cms = verdict + `
		step() {
			id=$1; shift; mkdir -p -m 755 home$id; (umask 044; cd home$id; : >stdout.txt; : >stderr.txt); echo 21 >home$id/input.txt
			isolate --box-id=$id --cg --cleanup; isolate --box-id=$id --cg --init >/dev/null
			isolate --cg --box-id=$id --chdir=/tmp --dir=/tmp=$PWD/home$id:rw --dir=/dev/shm:tmp --dir=/fifo0=$PWD/fifos:rw \
				--env=HOME=/tmp --fsize=1048576 --cg-mem=65536 --processes=1 --stderr=/tmp/stderr.txt --wall-time=30 --meta=meta.$id "$@"
			isolate --box-id=$id --cg --dir=/tmp=$PWD/home$id:rw --run -- /bin/chmod 777 -R /tmp
			isolate --box-id=$id --cg --cleanup
		} 2>/dev/null
		rm -rf fifos; mkdir -m 755 fifos; mkfifo -m 666 fifos/u0_to_m fifos/m_to_u0
		step 0 --stdin=/tmp/input.txt --stdout=/tmp/stdout.txt --time=10 --run -- \
			/bin/sh -c 'exec 3>$2 4<$1; read n; echo $n >&3; read got <&4; echo $((${got:-0} == 2*n))' - /fifo0/u0_to_m /fifo0/m_to_u0 &
		step 1 --stdin=/fifo0/m_to_u0 --stdout=/fifo0/u0_to_m --time=0.1 --run -- /bin/sh -c 'read n; %s'
		wait; cat home0/stdout.txt; verdict meta.0; verdict meta.1`
	for solution, want := range map[string]string{
		"echo $((2*n))":       "1\nout exitcode:0\nout exitcode:0",
		"echo 7":              "0\nout exitcode:0\nout exitcode:0",
		"while :; do :; done": "0\nout exitcode:0\nout killed:1 status:TO",
		"kill -SEGV $$":       "0\nout exitcode:0\nout exitsig:11 status:SG",
	} {
		s.expect(t, fmt.Sprintf(cms, solution), "exit 0\nout "+want)
	}
}

// CMS's Batch task type keeps a solution from other files by the modes of its own directory.
func TestCMSsBatchSolutionWritesOnlyItsOutput(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	const batch = verdict + `
		rm -rf home; mkdir -m 755 home; echo 21 >home/input.txt; : >home/output.txt; chmod 755 home/input.txt; chmod 722 home/output.txt
		isolate --box-id=1000 --cg --cleanup; isolate --box-id=1000 --cg --init >/dev/null
		isolate --cg --box-id=1000 --chdir=/tmp --dir=/tmp=$PWD/home:rw --dir=/dev/shm:tmp --env=HOME=/tmp --fsize=1048576 --cg-mem=131072 \
			--processes=1000 --time=10 --wall-time=21 --meta=run.meta --run -- /bin/sh -c '%s' 2>/dev/null
		cat home/*; verdict run.meta`
	for solution, want := range map[string]string{
		"read n <input.txt; echo $((2*n)) >output.txt": "42\nout exitcode:0",
		"echo 1 >input.txt || echo 1 >other || exit 3": "exitcode:3 status:RE",
		"exec /bin/truncate --size=2G output.txt":      "exitsig:25 status:SG",
	} {
		s.expect(t, fmt.Sprintf(batch, solution), "exit 0\nout 21\nout "+want)
	}
}

// These are Judge0's options, some of them isolate 1's. It keeps files of its own beside box/.
func TestJudge0sCallsWork(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	const judge0 = verdict + `
		work=$(isolate -b 2000000001 --init); echo 41 >$work/stdin.txt; echo '%s' >$work/box/run.sh
		isolate %s -s -b 2000000001 -M $work/metadata.txt -t 5.0 -x 1.0 -w 10.0 -k 64000 -p60 -f 1024 \
			-E HOME=/tmp -E PATH=/usr/bin:/bin -E LANG -E JUDGE0_VERSION -d /etc:noexec \
			--run -- /bin/bash run.sh <$work/stdin.txt >$work/stdout.txt 2>$work/stderr.txt
		head -n 1 $work/stdout.txt; verdict $work/metadata.txt
		isolate -b 2000000001 --cleanup; test ! -e $work`
	const whole, each = "--cg --cg-timing --cg-mem=128000", "-m 128000"
	const hog = "exec dd if=/dev/zero of=/dev/null bs=200M count=1"
	for _, c := range []struct{ program, limits, want string }{
		{"read n; echo $((n+1))", whole, "42\nout exitcode:0"},
		{"exec yes", whole, "y\nout exitsig:25 status:SG"},
		{hog, whole, "cg-oom-killed:1 exitsig:9 status:SG"},
		{hog, each, "exitcode:1 status:RE"},
	} {
		s.expect(t, fmt.Sprintf(judge0, c.program, c.limits), "exit 0\nout "+c.want)
	}
}
