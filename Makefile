VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X main.version=$(VERSION)
TESTFLAGS ?=

GOLANGCI_VERSION := v2.15.0
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kite-ci
GOLANGCI_DIR := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)

MODULES := . $(if $(wildcard test/go.mod),test)
# $(call each,COMMAND) runs COMMAND in every Go module, and fails at the end if any run failed.
each = status=0; for module in $(MODULES); do (cd $$module && $(1)) || status=1; done; exit $$status

.PHONY: build install demo docs test lint clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/kite ./cmd/kite

install:
	go install -ldflags '$(LDFLAGS)' ./cmd/kite

demo: build
	PATH="$(CURDIR)/bin:$$PATH" examples/demo.sh

docs:
	go test ./cmd/kite -run '^TestReference$$' -count=1 -update

# The first two steps are slow only once, and so are kept out of the tests' time limit.
test:
	go build -race -ldflags=-w -o bin/race/kite ./cmd/kite
	bin/race/kite cluster fetch
	export KITE_TEST_BINARY="$(CURDIR)/bin/race/kite"; $(call each,go test -race -count=1 -timeout 30m $(TESTFLAGS) ./...)

lint:
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	$(call each,go vet ./...)
	test -x "$(GOLANGCI_DIR)/golangci-lint" || GOBIN="$(GOLANGCI_DIR)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	$(call each,"$(GOLANGCI_DIR)/golangci-lint" run --config "$(CURDIR)/.golangci.yml" ./...)

clean:
	rm -rf bin dist
