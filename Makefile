PREFIX ?= /usr/local
# Every platform that has an agent, as OS-ARCH. `make agent-OS-ARCH` builds one, as bin/agents/OS-ARCH.
PLATFORMS := linux-386 linux-amd64 linux-arm linux-arm64 linux-ppc64le linux-riscv64 linux-s390x \
	windows-amd64 windows-arm64 freebsd-amd64 freebsd-arm64 darwin-amd64 darwin-arm64
# Those whose agents pinch carries.
AGENTS ?= linux-amd64 linux-arm64 windows-amd64
# The platforms that a release of pinch itself is for.
CONTROLLERS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
PROVIDER_VERSION ?= 0.1.0
# OpenTofu and Terraform each look for pinch/salt under the name of their own registry.
REGISTRIES := registry.opentofu.org registry.terraform.io

# ARMv6 code runs on every later 32-bit ARM. Other processors ignore this.
export GOARM := 6
GO_BUILD := CGO_ENABLED=0 go build -trimpath -ldflags='-s -w'
PACKED := internal/control/agents/packed
GO_RUN := GOOS= GOARCH= CGO_ENABLED=0 go run -trimpath
PACK := $(GO_RUN) ./internal/control/agents/pack
# What has Go build for a platform given as OS-ARCH.
for = GOOS=$(word 1,$(subst -, ,$1)) GOARCH=$(word 2,$(subst -, ,$1))

.PHONY: build agents install dist demo docs test test-heavy test-windows test-processors test-release cross lint bench bench-hub

build: agents
	$(GO_BUILD) -tags packed -o bin/ ./cmd/pinch ./cmd/terraform-provider-salt

# What is embedded is also left in bin/agent-repo, for the option agent_repo.
agents:
	@rm -f $(filter-out $(AGENTS:%=$(PACKED)/%.gz),$(wildcard $(PACKED)/*))
	@$(MAKE) --no-print-directory $(AGENTS:%=agent-%)
	@rm -rf bin/agent-repo && cp -R $(PACKED) bin/agent-repo

# Without VCS stamps, a commit that leaves the agent as it was does not make every host fetch it again.
agent-%:
	$(call for,$*) $(GO_BUILD) -buildvcs=false -o bin/agents/$* ./cmd/pinch-agent
	@mkdir -p $(PACKED)
	$(PACK) bin/agents/$* $(PACKED)/$*.gz

print-%:
	@echo $($*)

# `tofu init` and `terraform init` look for providers under share/terraform/plugins.
install: build
	install -d $(DESTDIR)$(PREFIX)/bin
	install -m 755 bin/pinch bin/terraform-provider-salt $(DESTDIR)$(PREFIX)/bin/
	set -e; for registry in $(REGISTRIES); do \
		dir=$(DESTDIR)$(PREFIX)/share/terraform/plugins/$$registry/pinch/salt/$(PROVIDER_VERSION)/$$(go env GOOS)_$$(go env GOARCH); \
		install -d $$dir; ln -f $(DESTDIR)$(PREFIX)/bin/terraform-provider-salt $$dir/ || install -m 755 bin/terraform-provider-salt $$dir/; \
	done

VERSION ?= $(shell sh packaging/version.sh $(PROVIDER_VERSION))
DIST := dist
STAGE := bin/release
RARE = $(filter-out $(AGENTS),$(PLATFORMS))
BESIDE := $(STAGE)/share/pinch/agents

# A release embeds the agents that `make build` does, and has the others beside it. See docs/install.md.
dist: agents
	@command -v goreleaser >/dev/null || { echo "make dist needs goreleaser, which conda-forge has" >&2; exit 1; }
	rm -rf $(DIST) $(STAGE)
	$(if $(RARE),@$(MAKE) --no-print-directory PACKED=$(BESIDE) $(RARE:%=agent-%))
	mkdir -p $(BESIDE) $(STAGE)/agent-repo
	cp $(AGENTS:%=$(PACKED)/%.gz) $(RARE:%=$(BESIDE)/%.gz) $(STAGE)/agent-repo
	$(PACK) $(BESIDE)
	$(PACK) $(STAGE)/agent-repo
	$(GO_RUN) -tags packed ./internal/cli/manual $(STAGE)/share $(VERSION:v%=%)
	VERSION=$(VERSION:v%=%) TARGETS='$(subst -,_,$(CONTROLLERS))' REGISTRIES='$(REGISTRIES)' sh packaging/dist.sh $(DIST)

demo: build
	go run ./internal/demo bin/pinch examples/quickstart

# The reference, under docs and in `pinch doc`, from the Go comments.
docs:
	go run ./internal/cli/reference/generate

# The race detector needs cgo.
RACE = $(if $(shell command -v $$(go env CC)),CGO_ENABLED=1 go test -race,go test)

# Tests on real hosts need root on Debian or Ubuntu. Elsewhere they skip, and say why.
test: build
	PINCH=$(CURDIR)/bin/pinch PINCH_PROVIDER=$(CURDIR)/bin/terraform-provider-salt $(RACE) -trimpath -ldflags=-s -vet=off -timeout 25m ./...

OWN = $(shell go env GOHOSTOS)-$(shell go env GOHOSTARCH)
# Installs a release for this machine alone. Its one agent beside the program is one that x86-64 can run.
test-release:
	@$(MAKE) --no-print-directory dist DIST=bin/test/dist CONTROLLERS=$(OWN) PLATFORMS='$(AGENTS) linux-386'
	PINCH_DIST=$(CURDIR)/bin/test/dist CGO_ENABLED=0 go test -trimpath -ldflags=-s -vet=off -tags release -count 1 -timeout 25m ./test/release

# Builds every agent, and pinch for each other system, as a release would.
cross: $(PLATFORMS:%=cross-agent-%) cross-pinch-darwin-arm64 cross-pinch-windows-amd64
cross-agent-%:
	$(call for,$*) $(GO_BUILD) -o /dev/null ./cmd/pinch-agent
cross-pinch-%:
	$(call for,$*) $(GO_BUILD) -o /dev/null ./cmd/pinch

# Measures the command on real hosts, as root. It takes some minutes; BENCH picks benchmarks by name.
BENCH ?= .
bench: build
	PINCH=$(CURDIR)/bin/pinch go test ./test/bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 1h

# The modules whose programs take too long to install for every run.
test-heavy: build
	PINCH=$(CURDIR)/bin/pinch go test -tags heavy -timeout 25m -run Heavy ./test/packages

# pinch.exe as the controller, under Wine.
test-windows:
	go test -tags heavy -timeout 25m -run Controller ./test/windows

# The agents of every other Linux processor, under qemu.
test-processors: build
	PINCH=$(CURDIR)/bin/pinch go test -timeout 25m ./test/conformance -run Emulated -processors '386 arm arm64 ppc64le riscv64 s390x'

# Holds 5,000 simulated agents on one hub, and measures an idle agent on a real host.
bench-hub: build
	PINCH=$(CURDIR)/bin/pinch go test ./test/hub -run '^$$' -bench . -benchtime 1x -timeout 1h

# With the flags of the build, the linter reuses what that compiled.
lint: export CGO_ENABLED := 0
lint: export GOFLAGS += -trimpath
lint:
	golangci-lint run --build-tags heavy,platforms,release
	GOGC=400 go test -tags platforms -count 1 ./test/platforms
