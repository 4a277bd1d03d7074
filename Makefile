BIN := $(CURDIR)/bin
CONTROLPLANE := $(BIN)/controlplane
KUBERNETES_VERSION := $(shell sed -n 's/.*k8s.io\/kubernetes \(v[0-9.]*\)$$/\1/p' hack/controlplane/go.mod)
IMAGE ?= pabal:dev
# The end-to-end suites spend much of their time waiting, so even two cores are better used by four.
SUITES_AT_ONCE ?= 4
VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
HOST := $(shell go env GOHOSTOS)-$(shell go env GOHOSTARCH)
DIST ?= $(CURDIR)/dist

# Nothing here needs a C compiler, and one setting lets every step share Go's build cache.
export CGO_ENABLED ?= 0

.PHONY: help
help: ## List the targets.
	@awk -F':.*## ' '/^[a-z-]+:.*## / {printf "  make %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/pabal.
	go build -o $(BIN)/pabal ./cmd/pabal

.PHONY: run
run: controlplane build ## Start a control plane, the operator and a sandbox, and send a sample.
	@exec $(BIN)/pabal dev $(ARGS)

.PHONY: test
test: controlplane promtool packaging postgres rabbitmq chromium build ## Run every test.
	PABAL_BINARY=$(BIN)/pabal go test -count=1 -timeout 20m -p $(SUITES_AT_ONCE) ./...

.PHONY: faults
faults: controlplane postgres build ## Send a million deliveries through 100 faults, and audit them.
	PABAL_BINARY=$(BIN)/pabal go test -count=1 -timeout 1h -v ./test/faults -ginkgo.v -ginkgo.label-filter=run -deliveries 1000000 -faults 100 $(ARGS)

.PHONY: overload
overload: controlplane postgres build ## Flood the REST API for eleven minutes, at default settings.
	PABAL_BINARY=$(BIN)/pabal go test -count=1 -timeout 0 -v ./test/faults/overload -ginkgo.v -ginkgo.timeout=24h -duration 11m -store-budget '' $(ARGS)

.PHONY: fuzz
fuzz: ## Run each fuzz target, or those that match FUZZ, for FUZZTIME (30s).
	hack/fuzz.sh $(ARGS)

.PHONY: bench
bench: controlplane postgres build ## Run each benchmark beside its baseline.
	cd hack/bench && go run . $(ARGS)

.PHONY: lint
lint: $(BIN)/golangci-lint ## Run go vet and golangci-lint on every module.
	for module in . hack/bench hack/controlplane; do \
		(cd $$module && go vet ./... && $(BIN)/golangci-lint run --config $(CURDIR)/.golangci.yml ./...) || exit 1; \
	done

.PHONY: generate
generate: $(BIN)/controller-gen clientset rbac ## Write the generated code and manifests.
	$(BIN)/controller-gen object crd paths=./api/... output:crd:dir=config/crd/bases
	go run ./hack/apidoc config/crd/bases > docs/api.md
	@$(MAKE) --no-print-directory chart-files

.PHONY: verify-generated
verify-generated: ## Fail if generating, or go mod tidy, would change anything.
	@rm -f $(CLIENTSET)
	@$(MAKE) --no-print-directory generate
	@git add --intent-to-add $(GENERATED) && git diff --exit-code -- $(GENERATED) || { echo "Run make generate, and commit the result."; exit 1; }
	@for module in . hack/bench; do (cd $$module && go mod tidy -diff) || exit 1; done

GENERATED := api/v1alpha1/zz_generated.deepcopy.go client/clientset client/informers client/listers config/chart/files config/crd/bases config/rbac/role.yaml docs/api.md
MODULE := github.com/pabal-dev/pabal
CLIENTSET := client/clientset/clientset.go

# The generators are slow, so they run only when the kinds have changed.
.PHONY: clientset
clientset: $(CLIENTSET)

$(CLIENTSET): $(wildcard api/v1alpha1/*_types.go) hack/tools/go.mod | $(BIN)/client-gen $(BIN)/lister-gen $(BIN)/informer-gen
	$(BIN)/client-gen --go-header-file /dev/null --input-base $(MODULE) --input api/v1alpha1 \
		--clientset-name clientset --output-dir client --output-pkg $(MODULE)/client
	$(BIN)/lister-gen --go-header-file /dev/null --output-dir client/listers --output-pkg $(MODULE)/client/listers ./api/v1alpha1
	$(BIN)/informer-gen --go-header-file /dev/null --output-dir client/informers --output-pkg $(MODULE)/client/informers --single-directory \
		--versioned-clientset-package $(MODULE)/client/clientset --listers-package $(MODULE)/client/listers ./api/v1alpha1
	@touch $@

.PHONY: rbac
rbac: $(BIN)/controller-gen
	$(BIN)/controller-gen rbac:roleName=pabal-operator 'paths={./controllers,./internal/operator}' output:rbac:dir=config/rbac

# A chart can read only what is inside its folder.
.PHONY: chart-files
chart-files:
	@rm -rf config/chart/files && mkdir -p config/chart/files/crd config/chart/files/rbac config/chart/files/monitoring
	@cp config/crd/bases/*.yaml config/chart/files/crd
	@cp $(addprefix config/rbac/,api_finder.yaml role.yaml service_account.yaml user_roles.yaml) config/chart/files/rbac
	@cp config/admission/managed_fields.yaml config/manager/disruption_budget.yaml config/manager/flow_schema.yaml config/chart/files
	@cp $(addprefix config/monitoring/,dashboard.json reader.yaml rules.yaml service_monitor.yaml) config/chart/files/monitoring

.PHONY: image
image: ## Build the container image.
	docker build --build-arg VERSION=$(VERSION) -t $(IMAGE) .

.PHONY: dist
dist: $(addprefix dist-,$(PLATFORMS)) ## Build an archive for each of PLATFORMS, and their checksums.
	@cd $(DIST) && $(if $(filter darwin-%,$(HOST)),shasum -a 256,sha256sum) pabal-$(VERSION)-*.tar.gz >pabal-$(VERSION)-checksums.txt

dist-$(HOST): $(CONTROLPLANE)/controlplane
	@hack/archive.sh $(DIST) $(VERSION) $(HOST) $<

dist-%: $(BIN)/cross/%/controlplane
	@hack/archive.sh $(DIST) $(VERSION) $* $<

BUILD_CONTROLPLANE = go build -o $@ -ldflags "-s -w \
	-X k8s.io/component-base/version.gitVersion=$(KUBERNETES_VERSION) \
	-X k8s.io/component-base/version.gitMajor=1 \
	-X k8s.io/component-base/version.gitMinor=$(word 2,$(subst ., ,$(KUBERNETES_VERSION)))" .

.PHONY: controlplane
controlplane: $(CONTROLPLANE)/controlplane ## Build kube-apiserver and etcd.

$(CONTROLPLANE)/controlplane: $(wildcard hack/controlplane/*)
	@echo "Building kube-apiserver $(KUBERNETES_VERSION) and etcd from source. The first time takes about four minutes on two cores."
	@cd hack/controlplane && $(BUILD_CONTROLPLANE)
	@ln -sf controlplane $(CONTROLPLANE)/etcd
	@ln -sf controlplane $(CONTROLPLANE)/kube-apiserver

.PRECIOUS: $(BIN)/cross/%/controlplane
$(BIN)/cross/%/controlplane: $(wildcard hack/controlplane/*)
	@echo "Building kube-apiserver $(KUBERNETES_VERSION) and etcd for $*."
	@cd hack/controlplane && GOOS=$(firstword $(subst -, ,$*)) GOARCH=$(lastword $(subst -, ,$*)) $(BUILD_CONTROLPLANE)

.PHONY: packaging
packaging: $(BIN)/packaging/bin/helm ## Install Helm and Kustomize for the tests.

$(BIN)/packaging/bin/helm: hack/install-packaging.sh
	@hack/install-packaging.sh $(BIN)/packaging

.PHONY: postgres
postgres: ## Install PostgreSQL, unless there is one.
	@hack/install-postgres.sh $(BIN)

.PHONY: promtool
promtool: ## Install promtool for the tests, unless there is one.
	@hack/install-promtool.sh $(BIN)

.PHONY: chromium
chromium: ## Install Chromium, unless there is one.
	@hack/install-chromium.sh

.PHONY: rabbitmq
rabbitmq: ## Install RabbitMQ for the tests, unless there is one.
	@hack/install-rabbitmq.sh $(BIN)

# A tool is built from the version that hack/tools pins.
$(BIN)/controller-gen: hack/tools/go.mod
	cd hack/tools && go build -o $@ sigs.k8s.io/controller-tools/cmd/controller-gen && touch $@

$(BIN)/client-gen $(BIN)/lister-gen $(BIN)/informer-gen: hack/tools/go.mod
	cd hack/tools && go build -o $@ k8s.io/code-generator/cmd/$(@F) && touch $@

$(BIN)/golangci-lint: hack/tools/go.mod
	cd hack/tools && go build -o $@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint && touch $@
