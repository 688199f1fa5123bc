// Package cgroups limits and accounts for groups of processes.
package cgroups

import "time"

// Version names a back end.
type Version string

// The back ends. V1 also serves hybrid hosts.
const (
	V1 Version = "v1"
	V2 Version = "v2"
)

// Tree is this process's own subtree, below the cgroup that it was started in.
// It is safe for concurrent use.
type Tree interface {
	Version() Version
	// New makes an empty group with no swap and no limits yet.
	New() (Group, error)
	// Dying counts cgroups that were removed but that the kernel still holds.
	Dying() (int, error)
	// Close kills what is left in the subtree and removes it.
	Close() error
}

// Group is the cgroup of one run. It is never used twice. The methods that
// read are safe for concurrent use until Remove is called.
type Group interface {
	// Entry says how a new process gets into the group.
	Entry() Entry
	// Limit sets the limits, before the first process enters.
	Limit(Limits) error
	// CPUTime is the cheap part of Usage, for a supervisor's timer.
	CPUTime() (time.Duration, error)
	Usage() (Usage, error)
	// Threads lists the group's live threads by their ids in the caller's PID namespace.
	Threads() ([]int, error)
	// Kill sends SIGKILL to every process in the group.
	Kill() error
	// Remove kills what is left, waits until the group is empty and deletes it.
	Remove() error
}

// Entry holds descriptors that the Group owns; they are valid until Remove.
type Entry struct {
	// Dir is the group's directory, for clone3's CLONE_INTO_CGROUP. It is -1 on v1.
	Dir int
	// Tasks are the v1 "tasks" files. A thread enters by writing "0" to each.
	Tasks []int
}

// Limits bounds a group.
type Limits struct {
	MemoryBytes int64
	// Processes counts threads too.
	Processes int
	// CPUs confines the group on v2; none means any. On v1, where a cpuset per
	// run is slow, the caller pins the first process and denies sched_setaffinity.
	CPUs []int
}

// Usage is what a group has consumed.
type Usage struct {
	CPU             time.Duration
	PeakMemoryBytes int64
	// Throttled is the time for which cpu.max held the group back.
	Throttled time.Duration
	// OOMKilled says that the kernel killed a member for lack of memory.
	OOMKilled bool
	// MemoryLimitHit says that the group ran into its own memory limit.
	// OOMKilled without it means that the host or a parent cgroup ran out.
	MemoryLimitHit bool
	// ProcessLimitHit says that the process limit refused a fork or a thread.
	ProcessLimitHit bool
}
