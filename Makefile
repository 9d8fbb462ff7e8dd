GO ?= go
GOLANGCI_LINT ?= golangci-lint
FUZZTIME ?= 30s

.PHONY: build test lint demo fuzz clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/headroom ./cmd/headroom

test:
	$(GO) test ./...

lint:
	$(GOLANGCI_LINT) run ./...

# The main job on the built-in cluster: what is free, whether a workload fits, what a drain does.
demo: build
	bin/headroom capacity --demo
	bin/headroom place --demo --requests cpu=2,memory=4Gi --replicas 3
	bin/headroom drain --demo --node worker1 --ignore-daemonsets

# Go fuzzes one target at a time, so each gets FUZZTIME in turn.
fuzz:
	@set -e; for dir in $$($(GO) list -f '{{.Dir}}' ./...); do \
		for target in $$(cat "$$dir"/*_test.go 2>/dev/null | sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p'); do \
			echo "$$target in $$dir"; \
			$(GO) test "$$dir" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME); \
		done; \
	done

clean:
	rm -rf bin dist
