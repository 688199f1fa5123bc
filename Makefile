# Run make as yourself: the steps that need root call sudo on their own.

ifndef VERSION
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
endif
GO_BUILD = go build -ldflags '-X main.version=$(VERSION)'

GOLANGCI_VERSION := v2.15.0
GOLANGCI := .cache/tools/golangci-lint
NATS_SERVER := $(CURDIR)/.cache/tools/nats-server

# Go is parallel already, and the timed tests want the machine to themselves.
.NOTPARALLEL:
.PHONY: build demo bench lint test test-host test-guest test-crashes test-fleet test-browser test-hosts test-install test-labs test-languages test-recipes soak clean help toolchain nats-server

build: toolchain ## build bin/sandboxd and bin/sandboxctl
	CGO_ENABLED=1 $(GO_BUILD) -o bin/sandboxd ./sandboxd
	CGO_ENABLED=0 $(GO_BUILD) -o bin/sandboxctl ./client/cmd/sandboxctl

demo: build ## judge several solutions of an example problem
	@.ci/deps demo
	CGO_ENABLED=0 go build -o bin/demo ./examples/demo
	.ci/as-root bin/demo

bench: build nats-server ## measure runs, judging and token comparison (BENCHFLAGS=-h lists options)
	@.ci/deps demo
	CGO_ENABLED=0 go build -o bin/bench ./client/cmd/bench
	.ci/as-root SANDBOXD_TEST_NATS='$(NATS_SERVER)' $(foreach peer,GO_JUDGE ISOLATE NSJAIL BWRAP RUNC,BENCH_$(peer)="$$BENCH_$(peer)") bin/bench $(BENCHFLAGS)
	go test -run '^$$' -bench Tokens -benchmem ./sandboxd/internal/judging/compare

lint: toolchain $(GOLANGCI).$(GOLANGCI_VERSION) ## check the Go, C and shell code, and that arm64 compiles
	.ci/lint

test: build ## test-host, then the quick half of test-guest unless this host is cgroup v2
	.ci/test $(PKGS)

test-host: build ## run the tests on this host (PKGS=./isolate TESTFLAGS='-run X -v')
	.ci/test-host $(PKGS)

test-guest: build ## run the kernel-facing tests in a cgroup v2 guest (PKGS, also slow or quick; TESTFLAGS)
	.ci/test-guest $(PKGS)

test-crashes: build ## run the tests that kill and restart the daemon in the guest, where they are slow (TESTFLAGS)
	.ci/test-guest ./sandboxd/e2e/durability ./sandboxd/e2e/soak ./sandboxd/e2e/privilege

test-fleet: build nats-server ## test workers and clients with real NATS servers, through crashes (PKGS, TESTFLAGS)
	SANDBOXD_TEST_NATS='$(NATS_SERVER)' GOFLAGS='$(GOFLAGS) -tags=fleet' .ci/test-host $(or $(PKGS),./client/fleet/... ./client/internal/fleet/worker)

test-browser: build ## test the example's terminal page in headless Chromium, through a gateway (TESTFLAGS)
	.ci/deps browser
	GOFLAGS='$(GOFLAGS) -tags=browser' .ci/test-host ./examples/terminal

test-install: build ## test the packages and their units under systemd, in the guest (TESTFLAGS)
	.ci/test-guest ./sandboxd/e2e/install ./sandboxd/e2e/service

test-labs: build ## test su, sshd, systemd and the example exam in workspaces, on the lab image (TESTFLAGS)
	.ci/test-labs

test-hosts: build ## test other kinds of host in slow guests, which CI leaves out (HOSTS, TESTFLAGS)
	.ci/test-hosts $(HOSTS)

soak: build ## a contest's last minutes with crashes, then 100,000 runs; at most 30 minutes
	SANDBOXD_SOAK=full TESTFLAGS='-v -timeout 30m $(TESTFLAGS)' .ci/test-host ./sandboxd/e2e/soak ./sandboxd/e2e/overload

test-languages: build ## install every language's toolchain and judge programs in each (TESTFLAGS)
	.ci/deps languages
	SANDBOXD_TEST_LANGUAGES=all TESTFLAGS='-timeout 2h $(TESTFLAGS)' .ci/test-host ./sandboxd/e2e/languages

test-recipes: build ## build each example image twice, from the network, and judge in it (TESTFLAGS)
	.ci/deps recipes
	GOFLAGS='$(GOFLAGS) -tags=recipes' TESTFLAGS='-v -timeout 1h $(TESTFLAGS)' .ci/test-host ./sandboxd/e2e/recipes

clean: ## remove binaries and caches, the guest and the linter included
	rm -rf bin dist .cache

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

toolchain:
	@command -v go >/dev/null || { echo "Go is not on PATH: install it from https://go.dev/dl/" >&2; exit 1; }
	@.ci/deps build

nats-server:
	CGO_ENABLED=0 go -C .ci/tools build -o '$(NATS_SERVER)' github.com/nats-io/nats-server/v2

$(GOLANGCI).$(GOLANGCI_VERSION):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	@touch $@

include sandboxd/packaging/package.mk
