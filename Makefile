VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X main.version=$(VERSION)
TESTFLAGS ?=
BENCHFLAGS ?= -publish .
FUZZTIME ?= 5m

GOLANGCI_VERSION := v2.15.0
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kite-ci
GOLANGCI_DIR := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)
HELM_VERSION := v4.3.2
HELM ?= $(TOOLS)/helm-$(HELM_VERSION)/helm
NVIM_VERSION := 0.12.2
NEOVIM ?= $(TOOLS)/nvim-$(NVIM_VERSION)/bin/nvim

MODULES := . $(if $(wildcard test/go.mod),test)
# $(call each,COMMAND) runs COMMAND in every Go module, and fails at the end if any run failed.
each = status=0; for module in $(MODULES); do (cd $$module && $(1)) || status=1; done; exit $$status

.PHONY: build install demo docs test test-editor test-helm test-crds test-operators fuzz bench soak lint dist image clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/kite ./cmd/kite

install:
	go install -ldflags '$(LDFLAGS)' ./cmd/kite

demo: build
	PATH="$(CURDIR)/bin:$$PATH" examples/demo.sh

docs:
	go test ./cli -run '^TestReference$$' -count=1 -update
	go test ./internal/analysis/schema -run '^TestDescriptions' -count=1 -update

# The first two steps are slow only once, and so are kept out of the tests' time limit.
test:
	go build -race -ldflags=-w -o bin/race/kite ./cmd/kite
	bin/race/kite cluster fetch
	export KITE_TEST_BINARY="$(CURDIR)/bin/race/kite"; $(call each,go test -race -count=1 -timeout 30m $(TESTFLAGS) ./...)

# Drives kite lsp from a real Neovim, which micromamba fetches. NEOVIM=/path/to/nvim takes another, of 0.11 or later.
test-editor: $(NEOVIM)
	NEOVIM="$(NEOVIM)" go test -tags editor -count=1 -run '^TestNeovim$$' $(TESTFLAGS) ./internal/lsp

$(TOOLS)/nvim-$(NVIM_VERSION)/bin/nvim:
	micromamba create -y -q -p "$(TOOLS)/nvim-$(NVIM_VERSION)" --override-channels -c conda-forge nvim=$(NVIM_VERSION)

# Installs the generated charts with the real Helm. HELM=/path/to/helm takes another than the one that this builds.
test-helm: $(HELM)
	HELM="$(HELM)" go test -tags helm -count=1 -run '^TestHelm' $(TESTFLAGS) ./generator

$(TOOLS)/helm-$(HELM_VERSION)/helm:
	GOBIN="$(@D)" go install helm.sh/helm/v4/cmd/helm@$(HELM_VERSION)

# KubeRay and the Kubeflow training operator take too long to compile for "make test".
test-operators: build
	KITE_TEST_BINARY="$(CURDIR)/bin/kite" go test -C test/operators -count=1 -timeout 30m $(TESTFLAGS) ./...

# Clones the operators of the built-in Karta kinds from GIT_BASE/OWNER/NAME, for their CRDs.
test-crds:
	@test -n "$(GIT_BASE)" || { echo 'set GIT_BASE to the address of GitHub or of a mirror of it'; exit 1; }
	KITE_GIT_BASE="$(GIT_BASE)" go test ./internal/karta -run '^TestRealCRDs$$' -count=1 -timeout 30m $(TESTFLAGS)

# Runs each fuzz target for FUZZTIME; go test takes only one at a time. By default it may spend a minute of that on shrinking one input.
fuzz:
	@grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' . | sed 's/:func / /' | while read -r file target; do \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s "$$(dirname "$$file")" || exit; \
	done

bench: build
	go build -C test -o ../bin/ ./bench ./bench/peer
	bin/bench $(BENCHFLAGS)

SEEDS ?= 200
FIRST_SEED ?= 1

# A test that is built with the race detector builds its kite with it too.
soak:
	KITE_TEST_BINARY= go test -race ./internal/engine/control -run '^TestModel$$' -count=1 -timeout 60m -parallel 16 -seeds $(SEEDS) -first-seed $(FIRST_SEED) $(TESTFLAGS)
	KITE_TEST_BINARY= go test ./internal/engine/control -run '^TestAnyEditIsRepaired$$' -count=1 -timeout 60m -drift-seeds $(SEEDS) -first-drift-seed $(FIRST_SEED) $(TESTFLAGS)

lint:
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	$(call each,go vet ./...)
	test -x "$(GOLANGCI_DIR)/golangci-lint" || GOBIN="$(GOLANGCI_DIR)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	$(call each,"$(GOLANGCI_DIR)/golangci-lint" run --config "$(CURDIR)/.golangci.yml" ./...)

PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
SHA256 := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		CGO_ENABLED=0 GOOS=$${platform%_*} GOARCH=$${platform#*_} go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o dist/$$platform/kite ./cmd/kite; \
		cp LICENSE dist/$$platform; \
		tar -czf dist/kite_$(VERSION)_$$platform.tar.gz -C dist/$$platform kite LICENSE; \
	done
	cd dist && $(SHA256) *.tar.gz > checksums.txt

IMAGE ?= kite
ARCH ?= $(shell go env GOARCH)
BUILDER ?= docker
CA_ROOTS ?= $(firstword $(wildcard /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem))

# The image takes the binary that "make dist" left, and this machine's CA roots.
image:
	@test -f dist/linux_$(ARCH)/kite || { echo 'run "make dist" first'; exit 1; }
	install -m 644 "$(CA_ROOTS)" dist/ca-certificates.crt
	$(BUILDER) build --platform linux/$(ARCH) --build-arg TARGETARCH=$(ARCH) -t $(IMAGE) .

clean:
	rm -rf bin dist
