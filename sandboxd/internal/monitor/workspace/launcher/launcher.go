// Package launcher starts workspaces with libcontainer, in processes of their own.
//
//	sandboxd
//	└─ spawner     one; forks launchers, reaps inits, keeps the UIDs taken
//	   └─ launcher one for each workspace, until it runs: mounts, libcontainer.Create
//	      └─ init  the caller's; the spawner's child once the launcher is gone
//
// The daemon itself must not fork, because a child would briefly hold open the
// programs that it is writing, nor call libcontainer, which changes the descriptors
// and threads of its caller. All three are a sealed copy of the daemon's binary,
// whose main function must therefore begin with Main.
package launcher

import (
	"fmt"
	"os"

	"github.com/opencontainers/runc/libcontainer"
	// Enters the new namespaces before the Go runtime starts, as libcontainer requires.
	_ "github.com/opencontainers/runc/libcontainer/nsenter"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/overlay"
)

// InitEnv is set in init, which a C constructor must take over. Init's standard
// descriptors are Files.Control, and it must change its root to InitRoot.
const (
	InitEnv  = "SANDBOXD_WORKSPACE_INIT"
	InitRoot = "/workspace"
)

const (
	spawnerName  = "sandboxd-workspaces"
	launcherName = "sandboxd-launcher"
)

// Plan describes a workspace to its launcher.
type Plan struct {
	Root           overlay.Plan
	Loopback, Boot bool
	Limits         protocol.WorkspaceLimits
	CPUs           []int
	// Cgroup and CgroupDir are the results of limits.Group.Container.
	Cgroup, CgroupDir string
}

// Files go with a Plan. The caller keeps them.
type Files struct {
	// Layers and Host are as in overlay.Config.
	Layers []*os.File
	Host   *os.File
	// Keeper is the result of limits.Group.KeeperEntry.
	Keeper  []*os.File
	Control *os.File
}

// Launched is a workspace whose init has been executed.
type Launched struct {
	// Init is its directory in /proc, which the caller closes.
	Init    *os.File
	Private *overlay.Private
}

// Main does not return in a process that this package started.
func Main() {
	var err error
	switch {
	case len(os.Args) == 2 && os.Args[0] == launcherName && os.Args[1] == "init":
		libcontainer.Init()
	case len(os.Args) == 1 && os.Args[0] == launcherName:
		err = launcherMain()
	case len(os.Args) == 1 && os.Args[0] == spawnerName:
		err = spawnerMain()
	default:
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[0], err)
		os.Exit(1)
	}
	os.Exit(0)
}
