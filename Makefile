# `make demo` and `make test` need only Go and git.

PREFIX ?= $(HOME)/.local
GOLANGCI_LINT_VERSION := v2.16.0
TOOLS ?= .tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
TESTFLAGS ?=
COVER_DIR := $(CURDIR)/.cover
COVER_PACKAGES ?= ./...
# A release carries Go's standard library, so it is built with one in which govulncheck finds nothing.
RELEASE_GO ?= go1.27.5
# The default of `hooks install --github --source-url`: origin, if that is an HTTPS URL without credentials.
SOURCE_URL ?= $(shell git config remote.origin.url | grep -E '^https://[A-Za-z0-9._~:/-]+$$')

.PHONY: build install demo test cover lint stress bench dist

build:
	CGO_ENABLED=0 go build -trimpath -ldflags "-X main.sourceURL=$(SOURCE_URL)" -o bin/dent8 ./cmd/dent8

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/dent8 "$(DESTDIR)$(PREFIX)/bin/dent8"

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" sh scripts/demo.sh

# Without -v, go test does not say what it skipped.
test:
	@sh scripts/test.sh $(TESTFLAGS)

# The tests and the dent8 processes that they start write their counters to one directory.
cover:
	rm -rf "$(COVER_DIR)"
	mkdir -p "$(COVER_DIR)/counters"
	DENT8_TEST_COVERDIR="$(COVER_DIR)/counters" go test -count=1 -timeout 60m -covermode=atomic -coverpkg=./... \
		$(TESTFLAGS) $(COVER_PACKAGES) -args -test.gocoverdir="$(COVER_DIR)/counters" >"$(COVER_DIR)/test.log" \
		|| { cut -c-200 "$(COVER_DIR)/test.log"; exit 1; }
	go tool covdata percent -i="$(COVER_DIR)/counters"
	go tool covdata textfmt -i="$(COVER_DIR)/counters" -o="$(COVER_DIR)/profile.txt"
	go tool cover -func="$(COVER_DIR)/profile.txt" | tail -n 1

lint: $(GOLANGCI_LINT)
	@unformatted=$$(git ls-files -co --exclude-standard '*.go' | xargs gofmt -l); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	go vet -tags stress,bench ./...
	GOOS=darwin go vet ./...
	GOOS=windows go vet ./...
	$(GOLANGCI_LINT) run --build-tags stress,bench ./...
	shellcheck .ci/run $$(git ls-files -co --exclude-standard '*.sh')

$(GOLANGCI_LINT):
	GOBIN="$(abspath $(@D))" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

stress:
	go test -tags stress -count=1 -timeout 60m -v ./test/faults
	go test -count=1 -timeout 60m ./test/golden -eval

bench:
	go test -tags bench -count=1 -timeout 60m -v ./test/bench

dist:
	GOTOOLCHAIN=$(RELEASE_GO) sh scripts/dist.sh
