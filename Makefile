PREFIX ?= /usr/local
# Every platform that has an agent, as OS-ARCH. `make agent-OS-ARCH` builds one, as bin/agents/OS-ARCH.
PLATFORMS := linux-386 linux-amd64 linux-arm linux-arm64 linux-ppc64le linux-riscv64 linux-s390x \
	windows-amd64 windows-arm64 freebsd-amd64 freebsd-arm64 darwin-amd64 darwin-arm64
# Those whose agents pinch carries.
AGENTS ?= linux-amd64 linux-arm64 windows-amd64
PROVIDER_VERSION ?= 0.1.0

# ARMv6 code runs on every later 32-bit ARM. Other processors ignore this.
export GOARM := 6
GO_BUILD := CGO_ENABLED=0 go build -trimpath -ldflags='-s -w'
PACKED := internal/control/agents/packed

.PHONY: build agents install demo docs test test-heavy test-windows test-processors lint bench bench-hub

build: agents
	$(GO_BUILD) -tags packed -o bin/ ./cmd/pinch ./cmd/terraform-provider-salt

# What is embedded is also left in bin/agent-repo, for the option agent_repo.
agents:
	@rm -f $(filter-out $(AGENTS:%=$(PACKED)/%.gz),$(wildcard $(PACKED)/*))
	@$(MAKE) --no-print-directory $(AGENTS:%=agent-%)
	@rm -rf bin/agent-repo && cp -R $(PACKED) bin/agent-repo

# Without VCS stamps, a commit that leaves the agent as it was does not make every host fetch it again.
agent-%:
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) $(GO_BUILD) -buildvcs=false -o bin/agents/$* ./cmd/pinch-agent
	@mkdir -p $(PACKED)
	GOOS= GOARCH= go run -trimpath ./internal/control/agents/pack bin/agents/$* $(PACKED)/$*.gz

# `tofu init` and `terraform init` look for providers under share/terraform/plugins.
install: build
	install -d $(DESTDIR)$(PREFIX)/bin
	install -m 755 bin/pinch bin/terraform-provider-salt $(DESTDIR)$(PREFIX)/bin/
	set -e; for registry in registry.opentofu.org registry.terraform.io; do \
		dir=$(DESTDIR)$(PREFIX)/share/terraform/plugins/$$registry/pinch/salt/$(PROVIDER_VERSION)/$$(go env GOOS)_$$(go env GOARCH); \
		install -d $$dir; ln -f $(DESTDIR)$(PREFIX)/bin/terraform-provider-salt $$dir/ || install -m 755 bin/terraform-provider-salt $$dir/; \
	done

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
	golangci-lint run --build-tags heavy,platforms
	go test -tags platforms -count 1 ./test/platforms
