package seccomp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	moby "github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runc/libcontainer/configs"
	"github.com/opencontainers/runc/libcontainer/specconv"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

// Both limits are many times what Docker's default profile needs.
const (
	maxProfileBytes = 256 << 10
	maxProfileRules = 8192 // each name counts once for each of its conditions
)

// FromProfile compiles an OCI or Docker JSON profile of at most 256 KiB, as it
// applies to a process with no capabilities. Actions that kill or trap forbid
// the call. The rules that isolation depends on override the profile's.
func FromProfile(json []byte) (*Filter, error) {
	config, err := parseProfile(json)
	if err != nil {
		return nil, err
	}
	t, err := profileTable(config)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"execve", "exit_group", "clock_gettime"} {
		d, err := t.decideNamed(name)
		if err != nil {
			return nil, err
		}
		if d.otherwise != allow || len(d.branches) > 0 {
			return nil, fmt.Errorf("the profile must allow %s without conditions: starting a program needs it", name)
		}
	}
	return t.compile()
}

func fromFile(path string) (*Filter, error) {
	// Without O_NONBLOCK, opening a named pipe would hang.
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("read %s: not a regular file", path)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxProfileBytes+1))
	if err != nil {
		return nil, err
	}
	f, err := FromProfile(data)
	if err != nil {
		return nil, fmt.Errorf("compile %s: %w", path, err)
	}
	return f, nil
}

// parseProfile reads every profile as Docker's format, which extends OCI's.
// The reverse would drop the capability conditions and allow too much.
func parseProfile(data []byte) (*configs.Seccomp, error) {
	if len(data) > maxProfileBytes {
		return nil, fmt.Errorf("the profile is larger than %d KiB", maxProfileBytes>>10)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("the profile is empty")
	}
	if err := checkFields(data); err != nil {
		return nil, err
	}
	unprivileged := &specs.Spec{Process: &specs.Process{Capabilities: &specs.LinuxCapabilities{}}}
	spec, err := moby.LoadProfile(string(data), unprivileged)
	if err != nil {
		return nil, fmt.Errorf("read profile: %w", err)
	}
	// The box chooses the flags that it loads a filter with.
	spec.Flags = nil
	config, err := specconv.SetupSeccomp(spec)
	if err != nil {
		return nil, fmt.Errorf("read profile: %w", err)
	}
	return config, nil
}

// checkFields refuses what the libraries would ignore, crash on, or take to
// mean that there is no filter.
func checkFields(data []byte) error {
	var profile moby.Seccomp
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&profile); err != nil {
		return fmt.Errorf("decode profile: %w", err)
	}
	if profile.DefaultAction == "" {
		return errors.New("the profile is empty or lacks defaultAction")
	}
	if profile.ListenerPath != "" || profile.ListenerMetadata != "" {
		return errors.New("listenerPath and listenerMetadata are not supported: the box holds the listener")
	}
	rules := 0
	for i, call := range profile.Syscalls {
		if call == nil || call.Name == "" && len(call.Names) == 0 { //nolint:staticcheck // Older profiles use Name.
			return fmt.Errorf("syscalls[%d] names no system call", i)
		}
		rules += max(1, len(call.Names)) * max(1, len(call.Args))
	}
	if rules > maxProfileRules {
		return fmt.Errorf("the profile has more than %d rules", maxProfileRules)
	}
	return nil
}
