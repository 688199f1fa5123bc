package launcher

import (
	"os"
	"syscall"

	"github.com/opencontainers/cgroups"
	"github.com/opencontainers/runc/libcontainer/configs"
	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/limits"
)

// terminalOptions keep one workspace from taking the pseudo-terminals of all.
const terminalOptions = "newinstance,ptmxmode=0666,mode=0620,gid=5,max=32"

// newConfig describes the container. It has no filter, because init loads one for each command.
func newConfig(plan Plan, userNamespace string) *configs.Config {
	// Init's own. A command keeps those that it is sent with.
	capabilities := []string{
		"CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_DAC_READ_SEARCH", "CAP_FOWNER", "CAP_FSETID", "CAP_KILL", "CAP_SETGID", "CAP_SETUID",
		"CAP_NET_BIND_SERVICE", "CAP_SETPCAP", "CAP_IPC_OWNER", "CAP_SYS_CHROOT", "CAP_SYS_ADMIN", "CAP_SYS_BOOT", "CAP_SYS_RESOURCE",
	}
	const safe = unix.MS_NOSUID | unix.MS_NOEXEC
	ids := idMaps(plan.Root.IDs.Map())
	config := &configs.Config{
		Rootfs: outerRoot, Readonlyfs: true, Hostname: rootfs.Hostname,
		Namespaces: configs.Namespaces{
			{Type: configs.NEWUSER, Path: userNamespace}, {Type: configs.NEWNS}, {Type: configs.NEWPID},
			{Type: configs.NEWNET}, {Type: configs.NEWIPC}, {Type: configs.NEWUTS}, {Type: configs.NEWCGROUP},
		},
		UIDMappings: ids, GIDMappings: ids,
		Mounts: []*configs.Mount{
			{Source: "proc", Device: "proc", Destination: "/proc", Flags: safe | unix.MS_NODEV},
			// Before any command runs, the first process puts one of its own PID namespace in its place.
			{Source: "proc", Device: "proc", Destination: InitRoot + "/proc", Flags: safe | unix.MS_NODEV},
			{Source: "devpts", Device: "devpts", Destination: InitRoot + "/dev/pts", Flags: safe, Data: terminalOptions},
			{Source: outerRoot + InitRoot + "/dev", Device: "bind", Destination: "/dev", Flags: unix.MS_BIND | unix.MS_REC},
		},
		Capabilities:    &configs.Capabilities{Bounding: capabilities, Effective: capabilities, Permitted: capabilities},
		NoNewPrivileges: !plan.Root.Superuser, NoNewKeyring: true,
		Scheduler: &configs.Scheduler{Policy: "SCHED_OTHER"},
		Cgroups:   &cgroups.Cgroup{Path: plan.Cgroup, Resources: limits.WorkResources(plan.Limits)},
	}
	if plan.Loopback {
		config.Networks = []*configs.Network{{Type: "loopback"}}
	}
	if plan.Boot {
		config.Mounts = append(config.Mounts,
			&configs.Mount{Source: "sysfs", Device: "sysfs", Destination: InitRoot + "/sys", Flags: safe | unix.MS_NODEV | unix.MS_RDONLY},
			&configs.Mount{Source: "cgroup", Device: "cgroup", Destination: InitRoot + "/sys/fs/cgroup", Flags: safe | unix.MS_NODEV})
	}
	return config
}

func idMaps(ids []syscall.SysProcIDMap) []configs.IDMap {
	var maps []configs.IDMap
	for _, m := range ids {
		maps = append(maps, configs.IDMap{ContainerID: int64(m.ContainerID), HostID: int64(m.HostID), Size: int64(m.Size)})
	}
	return maps
}

// limitSelf sets every resource limit, so that init inherits none of the daemon's. The cgroup
// bounds what is really used. libcontainer would set them from outside, which takes
// a capability that a container's root lacks, as does raising a hard limit.
func limitSelf() error {
	const none = unix.RLIM_INFINITY
	limits := []configs.Rlimit{
		{Type: unix.RLIMIT_AS, Soft: none, Hard: none},
		{Type: unix.RLIMIT_DATA, Soft: none, Hard: none},
		{Type: unix.RLIMIT_FSIZE, Soft: none, Hard: none},
		{Type: unix.RLIMIT_CPU, Soft: none, Hard: none},
		{Type: unix.RLIMIT_NPROC, Soft: none, Hard: none},
		{Type: unix.RLIMIT_STACK, Soft: 8 << 20, Hard: none},
		{Type: unix.RLIMIT_NOFILE, Soft: 1024, Hard: 16384},
		{Type: unix.RLIMIT_MEMLOCK, Soft: 64 << 10, Hard: 64 << 10},
		{Type: unix.RLIMIT_SIGPENDING, Soft: 4096, Hard: 4096},
		{Type: unix.RLIMIT_MSGQUEUE, Soft: 800 << 10, Hard: 800 << 10},
		{Type: unix.RLIMIT_NICE},
		{Type: unix.RLIMIT_RTPRIO},
		// The kernel pipes a dump to the host's handler under any limit but 1.
		{Type: unix.RLIMIT_CORE, Soft: 1, Hard: 1},
	}
	for _, want := range limits {
		var have syscall.Rlimit
		err := syscall.Getrlimit(want.Type, &have)
		if err == nil {
			err = syscall.Setrlimit(want.Type, &syscall.Rlimit{Cur: min(want.Soft, have.Max), Max: min(want.Hard, have.Max)})
		}
		if err != nil {
			return os.NewSyscallError("setrlimit", err)
		}
	}
	return nil
}
