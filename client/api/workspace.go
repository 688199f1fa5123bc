package api

import (
	"fmt"
	"regexp"
	"time"
)

// WorkspaceSpec asks for a workspace: a box that lasts, with a writable root. No field is required.
type WorkspaceSpec struct {
	// Image is the tag or digest of the root below the workspace's own files. When
	// unset, that is the one that runs see of the host.
	Image string `json:"image,omitempty"`
	// Root makes commands run as root of the workspace's user namespace, which is a
	// leased UID on the host. Otherwise they run as the user WorkspaceUser.
	Root bool `json:"root,omitzero"`
	// Network is NetworkLoopback when unset.
	Network Network `json:"network,omitempty"`
	// Seccomp names one of the daemon's policies to use in place of the one for workspaces.
	Seccomp string `json:"seccomp,omitempty"`
	// Env adds to or replaces the default variables of every command.
	Env    map[string]string `json:"env,omitempty"`
	Limits WorkspaceLimits   `json:"limits,omitzero"`
	Tenant string            `json:"tenant,omitempty"`
	// Name can stand for the id in its owner's requests. No two of one owner's have the same.
	Name string `json:"name,omitempty"`
	// Labels are bounded as those of a submission are.
	Labels LabelSet `json:"labels,omitzero"`
	// Boot starts the image's systemd as PID 1, and implies Root. It needs cgroup v2 and workspaces.allow_boot.
	Boot bool `json:"boot,omitzero"`
}

// namePattern is for workspaces and their terminals, whose names stand in paths.
var namePattern = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z_.-]{0,63}$`)

// CheckWorkspaceName says why a daemon would refuse name as WorkspaceSpec.Name.
func CheckWorkspaceName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf(`%.80q is not 1 to 64 ASCII letters, digits, ".", "-" and "_" that begin with a letter or a digit`, name)
	}
	return nil
}

// What a workspace's commands see.
const (
	// WorkspaceUser has UID and GID 1000.
	WorkspaceUser = "user"
	// WorkspaceDir is the home and the default working directory.
	WorkspaceDir = "/box"
)

// WorkspacePath starts a relative path at WorkspaceDir. It does not clean it: a
// final "/" or "/." has a meaning, and ".." follows links.
func WorkspacePath(path string) string {
	switch {
	case path == "":
		return WorkspaceDir
	case path[0] == '/':
		return path
	}
	return WorkspaceDir + "/" + path
}

// WorkspaceLimits bounds a workspace. A zero field takes the daemon's default.
type WorkspaceLimits struct {
	// Memory covers all processes, and what the kernel caches for them.
	Memory Size `json:"memory_bytes,omitzero"`
	// Disk and Inodes cap the files that the workspace adds to or changes in its root.
	// What a fork shares with its source does not count.
	Disk   Size `json:"disk_bytes,omitzero"`
	Inodes int  `json:"inodes,omitzero"`
	// Processes counts threads too.
	Processes int `json:"processes,omitzero"`
	// Lifetime counts from creation, and Idle from the end of the last command, copy,
	// connection or fork. When either is over, the workspace is deleted.
	Lifetime Duration `json:"lifetime_ms,omitzero"`
	Idle     Duration `json:"idle_ms,omitzero"`
	// StopAfter counts as Idle does, but only stops the workspace. By default there is none.
	StopAfter Duration `json:"stop_after_ms,omitzero"`
	// CPUWeight is its share of the workspaces' cores when they are busy, from 1 to 10,000.
	CPUWeight int `json:"cpu_weight,omitzero"`
	// CPUPercent limits its CPU time, in percent of one core. By default there is no limit.
	CPUPercent int `json:"cpu_percent,omitzero"`
}

// WorkspaceFork asks for a new workspace with the files of another. What it leaves
// unset, the new one takes from the old; its lifetime starts anew.
type WorkspaceFork struct {
	Network Network         `json:"network,omitempty"`
	Limits  WorkspaceLimits `json:"limits,omitzero"`
	Tenant  string          `json:"tenant,omitempty"`
	// Name is never inherited, and Labels add to or replace those of the old.
	Name   string   `json:"name,omitempty"`
	Labels LabelSet `json:"labels,omitzero"`
	// Stopped leaves the new one stopped, as it is anyway if the old one has been stopped.
	Stopped bool `json:"stopped,omitzero"`
}

// WorkspaceCommit asks for an image of a workspace's files.
type WorkspaceCommit struct {
	Tags []string `json:"tags,omitempty"`
}

// ConnectionProtocol is what a request for a workspace's port upgrades its connection to:
// the bytes of a TCP connection, both ways.
const ConnectionProtocol = "sandboxd-tcp"

// WorkspaceState says whether a workspace has processes.
type WorkspaceState string

// The states of a workspace.
const (
	WorkspaceRunning WorkspaceState = "running"
	// WorkspaceStopped has its files, and no process. The next command starts it.
	WorkspaceStopped WorkspaceState = "stopped"
)

// Workspace describes a workspace. Its spec has every default filled in.
type Workspace struct {
	ID    string         `json:"id"`
	State WorkspaceState `json:"state"`
	// Owner is the host UID that created it. Only that user and root can use it.
	Owner uint32 `json:"owner_uid"`
	// Parent is the id of the workspace that it was forked from.
	Parent  string          `json:"parent,omitempty"`
	Tenant  string          `json:"tenant,omitempty"`
	Image   ImageDigest     `json:"image,omitempty"`
	Root    bool            `json:"root"`
	Network Network         `json:"network"`
	Seccomp string          `json:"seccomp,omitempty"`
	Limits  WorkspaceLimits `json:"limits"`
	Usage   WorkspaceUsage  `json:"usage"`
	// Traffic is set when Network names an allowlist.
	Traffic   *NetworkReport `json:"traffic,omitempty"`
	CreatedAt time.Time      `json:"created_at"`
	// ExpiresAt is when the workspace will be deleted unless it is used before.
	ExpiresAt time.Time `json:"expires_at"`
	// StartedAt is the time of its last start or reboot, unless it is stopped.
	StartedAt time.Time `json:"started_at,omitzero"`
	Name      string    `json:"name,omitempty"`
	Labels    LabelSet  `json:"labels,omitzero"`
	Boot      bool      `json:"boot,omitzero"`
}

// WorkspaceUsage is what a workspace holds now, and the CPU time that it has had since its start.
type WorkspaceUsage struct {
	CPU       Duration `json:"cpu_ms"`
	Memory    Size     `json:"memory_bytes"`
	Disk      Size     `json:"disk_bytes"`
	Inodes    int      `json:"inodes"`
	Processes int      `json:"processes"`
	// Commands counts the commands and copies that a client is attached to.
	Commands int `json:"commands"`
}

// WorkspaceList holds the caller's workspaces, oldest first. Root sees everyone's.
type WorkspaceList struct {
	Workspaces []Workspace `json:"workspaces"`
}

// MaxWorkspaceCommands bounds the commands and copies that run in one workspace at once.
const MaxWorkspaceCommands = 64

// MaxWorkspaceConnections bounds the forwarded connections to one workspace.
const MaxWorkspaceConnections = 256

// Command asks for a program to be run in a workspace.
type Command struct {
	// Argv is the program and its arguments. A name without a slash is looked up
	// in PATH. When empty, a Terminal gets the best shell that the root has.
	Argv []string          `json:"argv,omitempty"`
	Env  map[string]string `json:"env,omitempty"`
	// Dir is the working directory. It is WorkspaceDir when unset.
	Dir string `json:"dir,omitempty"`
	// Terminal gives the command a terminal of this size, on which all its output
	// comes as standard output. It needs an upgraded connection.
	Terminal *TerminalSize `json:"terminal,omitempty"`
	// Stdin is the standard input on a connection that is not upgraded. It cannot be a stored file.
	Stdin Source `json:"stdin,omitzero"`
	// Timeout kills the command's process group after this much real time.
	Timeout Duration `json:"timeout_ms,omitzero"`
}

// TerminalSize is in characters.
type TerminalSize struct {
	Rows    uint16 `json:"rows"`
	Columns uint16 `json:"columns"`
}

// CommandResult says how a command's main process ended. What it started lives on.
type CommandResult struct {
	// Status is StatusOK, StatusRuntimeError, StatusMemoryLimit, StatusWallLimit,
	// or StatusCancelled if the workspace ended first.
	Status Status `json:"status"`
	// ExitCode is -1 when the process did not exit by itself, and 127 when ExecFailed.
	ExitCode   int      `json:"exit_code"`
	Signal     int      `json:"signal,omitzero"`
	ExecFailed bool     `json:"exec_failed,omitzero"`
	Message    string   `json:"message"`
	Wall       Duration `json:"wall_ms"`
	// Stdout and Stderr hold the first InlineOutputBytes, on a connection that is not upgraded.
	Stdout *Output `json:"stdout,omitempty"`
	Stderr *Output `json:"stderr,omitempty"`
	// Traffic is the whole workspace's so far, when its network is an allowlist.
	Traffic *NetworkReport `json:"traffic,omitempty"`
}
