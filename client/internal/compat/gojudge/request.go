package gojudge

import (
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// request is the body of POST /run. As in go-judge, a key that it does not know is ignored.
type request struct {
	Commands []command `json:"cmd"`
	Pipes    []pipe    `json:"pipeMapping"`
}

type command struct {
	Args []string `json:"args"`
	Env  []string `json:"env"`
	// Files are the descriptors, by number. One that a pipe fills is null.
	Files []*file `json:"files"`

	// Times are in nanoseconds, and sizes in bytes.
	CPU     uint64 `json:"cpuLimit"`
	Clock   uint64 `json:"clockLimit"`
	RealCPU uint64 `json:"realCpuLimit"` // the older name of clockLimit
	Memory  uint64 `json:"memoryLimit"`
	Stack   uint64 `json:"stackLimit"`
	Procs   uint64 `json:"procLimit"`
	CPURate uint64 `json:"cpuRateLimit"`
	CPUSet  string `json:"cpuSetLimit"`

	StrictMemory bool `json:"strictMemoryLimit"` // the older name of dataSegmentLimit
	DataSegment  bool `json:"dataSegmentLimit"`
	AddressSpace bool `json:"addressSpaceLimit"`
	TTY          bool `json:"tty"`

	CopyIn          map[string]file `json:"copyIn"`
	CopyOut         []string        `json:"copyOut"`
	CopyOutCached   []string        `json:"copyOutCached"`
	CopyOutMax      uint64          `json:"copyOutMax"`
	CopyOutTruncate bool            `json:"copyOutTruncate"`
}

// file is an input, or with Name and Max a collector of what the program writes.
type file struct {
	Src       *string `json:"src"`
	Content   *string `json:"content"`
	FileID    *string `json:"fileId"`
	Name      *string `json:"name"`
	Max       *int64  `json:"max"`
	Symlink   *string `json:"symlink"`
	StreamIn  bool    `json:"streamIn"`
	StreamOut bool    `json:"streamOut"`
}

func (f *file) isInput() bool { return f.Src != nil || f.Content != nil || f.FileID != nil }

func (f *file) isCollector() bool { return !f.isInput() && f.Name != nil && f.Max != nil }

func (f *file) check(field string) error {
	switch {
	case f.Symlink != nil:
		return invalid("%s.symlink is not supported", field)
	case f.StreamIn:
		return invalid("%s.streamIn is not supported", field)
	case f.StreamOut:
		return invalid("%s.streamOut is not supported", field)
	case !f.isInput() && !f.isCollector():
		return invalid("%s needs src, content, fileId, or both name and max", field)
	case f.isCollector() && *f.Max < 0:
		return invalid("%s.max must not be negative", field)
	}
	return nil
}

// pipe goes from In, the end that is written, to Out.
type pipe struct {
	In  pipeEnd `json:"in"`
	Out pipeEnd `json:"out"`
	// With Proxy, the first Max bytes come back as the writer's file Name.
	Proxy bool   `json:"proxy"`
	Name  string `json:"name"`
	Max   int64  `json:"max"`
}

type pipeEnd struct {
	Index int `json:"index"`
	FD    int `json:"fd"`
}

func (p pipe) isRecorded() bool { return p.Proxy && p.Name != "" }

// check refuses, under go-judge's names, what the daemon would refuse or cannot do.
func (r *request) check(most api.Limits) error {
	switch {
	case len(r.Commands) == 0:
		return invalid("no cmd provided")
	case len(r.Commands) > api.MaxPipelineRuns:
		return invalid("cmd has %d commands; the most is %d", len(r.Commands), api.MaxPipelineRuns)
	case len(r.Commands) == 1:
		r.Pipes = nil // go-judge ignores the pipes of a lone command.
	}
	for i := range r.Commands {
		if err := r.Commands[i].check(most); err != nil {
			return fmt.Errorf("cmd[%d].%w", i, err)
		}
	}
	for i, p := range r.Pipes {
		for _, end := range []pipeEnd{p.In, p.Out} {
			if end.Index < 0 || end.Index >= len(r.Commands) || end.FD < 0 || end.FD > api.MaxFD {
				return invalid("pipeMapping[%d] needs an index of cmd and an fd from 0 to %d", i, api.MaxFD)
			}
			if files := r.Commands[end.Index].Files; end.FD < len(files) && files[end.FD] != nil {
				return invalid("pipeMapping[%d]: cmd[%d].files[%d] must be null", i, end.Index, end.FD)
			}
		}
	}
	return nil
}

// wholeCore is the cpuRateLimit that every run has.
const wholeCore = 1000

func (c *command) check(most api.Limits) error {
	switch {
	case len(c.Args) == 0:
		return invalid("args must name a program")
	case c.TTY:
		return invalid("tty is not supported")
	case c.CPUSet != "":
		return invalid("cpuSetLimit is not supported: the daemon gives each run a core of its own")
	case c.CPURate != 0 && c.CPURate != wholeCore:
		return invalid("cpuRateLimit can only be %d, which is one whole core", wholeCore)
	case len(c.CopyIn) > api.MaxFiles:
		return invalid("copyIn has %d files; the most is %d", len(c.CopyIn), api.MaxFiles)
	case len(c.CopyOut)+len(c.CopyOutCached) > api.MaxFiles:
		return invalid("copyOut and copyOutCached have more than %d names", api.MaxFiles)
	}
	for _, limit := range []struct {
		name        string
		value, most uint64
	}{
		{"cpuLimit", c.CPU, uint64(time.Duration(most.CPU))},
		{"clockLimit", c.Clock, uint64(time.Duration(most.Wall))},
		{"realCpuLimit", c.RealCPU, uint64(time.Duration(most.Wall))},
		{"memoryLimit", c.Memory, uint64(most.Memory)},
		{"procLimit", c.Procs, uint64(most.Processes)},
	} {
		if limit.value > limit.most {
			return invalid("%s is %d; the daemon's [limits.max] allows %d", limit.name, limit.value, limit.most)
		}
	}
	for fd, f := range c.Files {
		field := fmt.Sprintf("files[%d]", fd)
		switch {
		case f == nil:
		case f.check(field) != nil:
			return f.check(field)
		case fd > 2:
			return invalid("%s is not supported: above 2, a descriptor can only be a pipe", field)
		case fd > 0 && f.isInput():
			return invalid("%s is not supported: it is an output, so it needs name and max", field)
		}
	}
	return nil
}
