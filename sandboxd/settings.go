package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server"
	"github.com/sandboxd/sandboxd/seccomp"
)

// settings is the configuration with all that it names, checked against this host.
type settings struct {
	cfg config.Config
	// configPath is absolute. The file need not exist.
	configPath string
	capacity   capacity
	policies   *seccomp.Set
	languages  *language.Catalog
	// networks is as loaded. After a reload, currentNetworks has the set in force.
	networks  *egress.Set
	group     *server.Group
	operators *server.Group
	admins    *server.Group
	// grants, like networks, is as loaded.
	grants []server.Grant
}

// loadSettings is the one check behind starting, reloading and --check-config, so
// that they agree. It changes nothing and needs no root.
func loadSettings(opts options) (s settings, err error) {
	s.configPath = cmp.Or(opts.config, config.DefaultPath)
	if s.cfg, err = config.Load(s.configPath, opts.config != ""); err != nil {
		return s, err
	}
	cfg := &s.cfg
	cfg.Socket, cfg.StateDir = cmp.Or(opts.socket, cfg.Socket), cmp.Or(opts.stateDir, cfg.StateDir)
	cfg.Service.DrainTimeout = cmp.Or(opts.drainTimeout, cfg.Service.DrainTimeout)
	for _, path := range []*string{&cfg.Socket, &cfg.StateDir, &s.configPath} {
		if *path, err = filepath.Abs(*path); err != nil {
			return s, err
		}
	}
	s.networks = egress.NewSet(cfg.Networks)
	var faults [7]error
	s.capacity, faults[0] = measureCapacity(cfg.Queue, cfg.Workspaces.Cores)
	s.policies, faults[1] = seccomp.NewSet(cfg.Seccomp.Profiles)
	s.languages, faults[2] = language.Load(cfg.Languages.Dir)
	s.group, faults[3] = server.LookupGroup(cfg.Group)
	s.operators, faults[4] = requireGroup("images.group", cfg.Images.Group)
	s.admins, faults[5] = requireGroup("access.admin_group", cfg.Access.AdminGroup)
	s.grants, faults[6] = lookupGrants(s.networks.Names(), cfg.Networks)
	if err := errors.Join(faults[:]...); err != nil {
		return s, err
	}
	_, err = fitLimits(cfg.Limits, s.capacity, cfg.Files.MaxSize)
	_, unfit := cfg.Workspaces.Fit(s.capacity.memory, cfg.Limits)
	return s, errors.Join(err, unfit, build.CheckPolicies(s.languages, s.policies), rootfs.Check(s.boxView(opts.toolchainCache)))
}

// boxView says what boxes see of the host.
func (s settings) boxView(toolchainCache string) rootfs.Config {
	paths := s.cfg.Rootfs.Paths
	if len(paths) == 0 {
		paths = rootfs.DefaultPaths()
	}
	hide := []string{toolchainCache, s.cfg.StateDir, s.cfg.Socket}
	if _, err := os.Stat(s.configPath); err == nil {
		hide = append(hide, s.configPath)
	}
	return rootfs.Config{Paths: slices.Concat(paths, s.cfg.Rootfs.ExtraPaths, s.languages.Paths()), Hide: hide}
}

// fitLimits lowers limits to what can be served, so that the status tells the
// truth and no program can outgrow the store and earn an internal error.
func fitLimits(limits config.Limits, have capacity, maxFile api.Size) (config.Limits, error) {
	cores := len(have.Runs)
	if limits.Default.CPUs > cores {
		return limits, fmt.Errorf("limits.default.cpus is %d, but runs have only %d cores", limits.Default.CPUs, cores)
	}
	if limits.Compile.CPUs > cores {
		return limits, fmt.Errorf("limits.compile.cpus is %d, but runs have only %d cores", limits.Compile.CPUs, cores)
	}
	limits.Max.CPUs = min(limits.Max.CPUs, cores)
	for _, l := range []*api.Limits{&limits.Max, &limits.Default, &limits.Compile} {
		l.Memory = min(l.Memory, have.memory)
	}
	limits.Max.Output = min(limits.Max.Output, max(maxFile, api.InlineOutputBytes))
	limits.Default.Output = min(limits.Default.Output, limits.Max.Output)
	return limits, nil
}

// checkConfig does --check-config.
func checkConfig(opts options) error {
	s, err := loadSettings(opts)
	if err != nil {
		return err
	}
	if _, err := os.Stat(s.configPath); err != nil {
		fmt.Printf("%s does not exist; the defaults are valid\n", s.configPath)
	} else {
		fmt.Printf("%s is valid\n", s.configPath)
	}
	return nil
}
