# Run make as yourself: the steps that need root call sudo on their own.

ifndef VERSION
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
endif
GO_BUILD = go build -ldflags '-X main.version=$(VERSION)'

GOLANGCI_VERSION := v2.15.0
GOLANGCI := .cache/tools/golangci-lint

# Go is parallel already, and the timed tests want the machine to themselves.
.NOTPARALLEL:
.PHONY: build demo bench lint test test-host test-guest clean help toolchain

build: toolchain ## build bin/sandboxd and bin/sandboxctl
	CGO_ENABLED=1 $(GO_BUILD) -o bin/sandboxd ./sandboxd
	CGO_ENABLED=0 $(GO_BUILD) -o bin/sandboxctl ./client/cmd/sandboxctl

demo: build ## compile and run a C++ solution, then stop three runaway programs
	@.ci/deps demo
	CGO_ENABLED=0 go build -o bin/demo ./examples/demo
	.ci/as-root bin/demo

bench: build ## measure a run beside a bare spawn (BENCHFLAGS=-h lists options)
	CGO_ENABLED=0 go build -o bin/bench ./client/internal/bench
	.ci/as-root bin/bench $(BENCHFLAGS)

lint: toolchain $(GOLANGCI).$(GOLANGCI_VERSION) ## check the Go, C and shell code, and that arm64 compiles
	.ci/lint

test: test-host ## test-host, then test-guest unless this host is cgroup v2
	@if [ "$$(stat -fc %T /sys/fs/cgroup)" != cgroup2fs ]; then $(MAKE) --no-print-directory test-guest; fi

test-host: build ## run the tests on this host (PKGS=./isolate TESTFLAGS='-run X -v')
	.ci/test-host $(PKGS)

test-guest: build ## run the kernel-facing tests in a cgroup v2 guest (PKGS, TESTFLAGS)
	.ci/test-guest $(PKGS)

clean: ## remove binaries and caches, the guest and the linter included
	rm -rf bin dist .cache

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-11s %s\n", $$1, $$2 }' Makefile

toolchain:
	@command -v go >/dev/null || { echo "Go is not on PATH: install it from https://go.dev/dl/" >&2; exit 1; }
	@.ci/deps build

$(GOLANGCI).$(GOLANGCI_VERSION):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	@touch $@
