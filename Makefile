# A short front for CMake. `make help` lists the targets.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory

# $(call build,FOLDER,CMAKE OPTIONS)
define build
@test -f $(1)/compile_commands.json || \
	{ scripts/setup --check build && cmake -S . -B $(1) $(2) >/dev/null; }
@cmake --build $(1) -j $(JOBS)
endef

.PHONY: all demo test warnings sanitized unit pytest lint format clean help

all: ## Build the command, optimised, as build/tenon
	$(call build,build)

demo: ## Install what is missing, build, train a small model and classify a picture
	@scripts/setup build python
	@$(MAKE) all build/demo/shapes.tflite
	@examples/demo

# BLAS's threads only slow products this small.
build/demo/shapes.tflite: $(wildcard examples/shapes/*.py)
	@env=$$(scripts/python-env demo) && OMP_NUM_THREADS=1 "$$env/bin/python" -m examples.shapes $(@D)

test: ## Install what is missing, then run lint, warnings, unit, cross and pytest
	@scripts/setup build python test browser mcu cross
	@$(MAKE) lint
	@$(MAKE) warnings
	@$(MAKE) unit
	@$(MAKE) cross
	@$(MAKE) pytest
	@$(MAKE) wheel-test

# gcc finds some faults only when it optimises, as it does for the wheel. clang's warnings do not
# depend on that.
warnings: ## Build with gcc and with clang, with warnings as errors
	@CC=gcc $(MAKE) wheel WHEEL=-Ccmake.define.TENON_WERROR=ON
	$(call build,build/clang,-DCMAKE_C_COMPILER=clang -DTENON_WERROR=ON -DCMAKE_BUILD_TYPE=Debug)

sanitized: ## Build the command and the unit tests with sanitizers, in build/sanitized
	$(call build,build/sanitized,-DTENON_TESTS=ON -DTENON_SANITIZE=ON -DTENON_WERROR=ON)

unit: sanitized ## Run the C tests
	@cd build/sanitized && ctest --output-on-failure -j $(JOBS)

# $(call cross_build,TOOLCHAIN,TESTS,BUILD TYPE)
cross_build = $(call build,build/$(1)-$(2),-DCMAKE_TOOLCHAIN_FILE=cmake/toolchains/$(1).cmake \
	-DTENON_COMMAND=OFF -DTENON_WERROR=ON -DTENON_CROSS_TESTS=$(2) -DCMAKE_BUILD_TYPE=$(3))

.PHONY: cross cross-all instructions
cross: cross-engine-aarch64 cross-engine-armhf ## Run the kernel and plan tests on Arm, under QEMU
cross-all: cross-all-aarch64 cross-all-armhf ## Run all C tests of the library so, optimised

cross-engine-%:
	@scripts/setup cross
	$(call cross_build,$*,engine,None)
	@cd build/$*-engine && ctest --output-on-failure -j $(JOBS)

cross-all-%:
	@scripts/setup cross
	$(call cross_build,$*,all,Release)
	@cd build/$*-all && ctest --output-on-failure -j $(JOBS)

instructions: ## Count AArch64's instructions per multiply-add, under QEMU
	@scripts/setup cross
	$(call cross_build,aarch64,engine,None) --target one_layer
	@python3 bench/instructions.py build/aarch64-engine/one_layer

.PHONY: python
python: all ## Build the Python package in place, for PYTHONPATH=python
	@scripts/setup --check python
	@cmake --build build --target tenon_python
	@cd python/tenon && ln -sf ../../build/_native.*.so .

.PHONY: wheel wheel-test source-test ray-test bench-python
wheel: ## Build the Python wheel, in dist/
	@scripts/setup --check build python
	@mkdir -p build && rm -f dist/tenon_nn-*.whl
	@"$$(scripts/python-env wheel)/bin/python" -m build --wheel --no-isolation \
		-Cbuild-dir=build/wheel -Cbuild.tool-args=-j$(JOBS) $(WHEEL) >build/wheel.log 2>&1 || \
		{ cat build/wheel.log && exit 1; }
	@ls dist/tenon_nn-*.whl

wheel-test: wheel ## Try the wheel in a new environment
	@"$$(scripts/python-env test)/bin/pytest" -q tests/distribution/check_wheel.py

source-test: ## Try `pip install git+file://...` of HEAD, with and without the command's libraries
	@"$$(scripts/python-env test)/bin/pytest" -q tests/distribution/check_source.py

ray-test: python ## Run examples/ray_data.py on a local Ray cluster (installs Ray)
	@"$$(scripts/python-env test)/bin/pytest" -q tests/peers/check_ray.py

bench-python: python ## Time what a Python call adds, and two threads on one model
	@PYTHONPATH=python:tests/helpers "$$(scripts/python-env test)/bin/python" -m bench.python_calls $(BENCH_PYTHON)

pytest: python ## Run the Python tests
	@"$$(scripts/python-env test)/bin/pytest" -q -n $(JOBS) --dist worksteal

.PHONY: allocations threads scale coverage
coverage: ## Run the tests, and fail if they reach under 90% of the lines of src/
	@scripts/setup coverage
	$(call build,build/coverage,-DTENON_TESTS=ON -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_C_FLAGS="-O1 -fprofile-instr-generate -fcoverage-mapping")
	@JOBS=$(JOBS) scripts/coverage build/coverage

allocations: all ## Fail each allocation in turn, for every kind of operator and every pass
	@TENON_SWEEP=all "$$(scripts/python-env test)/bin/pytest" -q -n $(JOBS) tests/allocations/test_allocations.py

threads: ## Run many contexts at once under ThreadSanitizer; MODELS="..." adds model files
	$(call build,build/threads,-DTENON_TESTS=ON -DTENON_COMMAND=OFF -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_C_FLAGS="-O1 -g1 -fsanitize=thread") --target test_threads test_pool
	@TSAN_OPTIONS=halt_on_error=1 build/threads/unit/test_pool
	@TSAN_OPTIONS=halt_on_error=1 build/threads/unit/test_threads $(MODELS)

scale: all ## CPU time and memory for ten times the nodes, and for 2 GB of weights; SCALE=--help
	@"$$(scripts/python-env test)/bin/python" -m bench.scale $(SCALE)

.PHONY: promises
promises: python ## Record what has been added to the C, command and Python interfaces
	@TENON_RECORD_PROMISES=1 "$$(scripts/python-env test)/bin/pytest" -q tests/compatibility/test_compatibility.py

.PHONY: docs differential
docs: all ## Write the tables of docs/operators.md
	@PYTHONPATH=tests:tests/helpers "$$(scripts/python-env test)/bin/python" tests/docs/operators_page.py

differential: all ## Compare random models with TensorFlow, LiteRT and tflite-micro; DIFFERENTIAL=--help
	@PYTHONPATH=tests:tests/helpers "$$(scripts/python-env test)/bin/python" -m differential $(DIFFERENTIAL)

.PHONY: conformance install-refmodel
conformance: all ## Compare with Arm's TOSA tools on 10,000 generated cases; CONFORMANCE=--help
	@PYTHONPATH=tests:tests/helpers "$$(scripts/python-env tosa)/bin/python" -m conformance $(CONFORMANCE)

.PHONY: fuzz fuzzers random-graphs
fuzz: random-graphs fuzzers ## Run random-graphs, then each fuzzer for 10 CPU-minutes; FUZZ=--help
	@PYTHONPATH=tests:tests/helpers "$$(scripts/python-env test)/bin/python" -m fuzz $(FUZZ)

fuzzers: all
	@scripts/setup fuzz
	$(call build,build/fuzz,-DCMAKE_C_COMPILER=clang -DTENON_FUZZ=ON -DTENON_SANITIZE=ON \
		-DTENON_TESTS=ON -DTENON_WERROR=ON) --target fuzzers compare_graphs

GRAPHS ?= 100000 0 50 tcc
random-graphs: ## Compare the engines and emitted C on 100,000 graphs; GRAPHS="COUNT SEED EVERY CC"
	@scripts/setup fuzz
	$(call build,build) --target compare_graphs
	@build/compare_graphs $(GRAPHS)

.PHONY: upgrades tosa-exports
upgrades: all ## Upgrade a corpus of old TOSA tests and run it in Arm's model; UPGRADES=--help
	@OMP_NUM_THREADS=1 PYTHONPATH=tests:tests/helpers "$$(scripts/python-env tosa)/bin/python" \
		-m tosa_files.upgrades $(UPGRADES)

tosa-exports: all ## Convert models to .tosa for Arm's model and Vela; TOSA_EXPORTS=--help
	@PYTHONPATH=tests:tests/helpers "$$(scripts/python-env tosa)/bin/python" -m tosa_files.exports \
		--vela "$$(scripts/python-env vela)/bin/vela" $(TOSA_EXPORTS)

.PHONY: install
PREFIX ?= /usr/local
install: all ## Install the command, libraries, headers and manual under PREFIX; takes DESTDIR
	@DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(PREFIX)"

.PHONY: subproject
subproject: ## Build and run a project that includes Tenon with add_subdirectory
	@cmake -S tests/consumer -B build/subproject -DTENON_SOURCE="$(CURDIR)" >/dev/null
	@cmake --build build/subproject -j $(JOBS)
	@build/subproject/with_static && build/subproject/with_shared

install-refmodel: all ## Put tenon in PREFIX/bin, with links named tosa_reference_model and tosa_verify
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install build/tenon "$(DESTDIR)$(PREFIX)/bin/tenon"
	ln -sf tenon "$(DESTDIR)$(PREFIX)/bin/tosa_reference_model"
	ln -sf tenon "$(DESTDIR)$(PREFIX)/bin/tosa_verify"

.PHONY: bench
bench: python ## Time Tenon beside the best of its peers; BENCH=--core is quick; BENCH=--help
	@"$$(scripts/python-env bench)/bin/python" -m bench $(BENCH)

.PHONY: sweep
sweep: all ## Time each operator alone beside LiteRT; SWEEP=--help
	@"$$(scripts/python-env test)/bin/python" -m bench.sweep $(SWEEP)

.PHONY: bench-tosa
bench-tosa: all ## Time Tenon beside Arm's TOSA reference model; BENCH_TOSA=--help
	@"$$(scripts/python-env tosa)/bin/python" -m bench.arm_model $(BENCH_TOSA)

.PHONY: bench-mcu
bench-mcu: all ## RAM, flash and instructions on emulated Cortex-M cores; BENCH_MCU=--help
	@scripts/setup mcu
	@"$$(scripts/python-env micro)/bin/python" -m bench.mcu $(BENCH_MCU)

.PHONY: mlir-peers
mlir-peers: all ## Compare MLIR with Arm's converter and model, and with IREE; MLIR_PEERS=--help
	@"$$(scripts/python-env tosa)/bin/python" -m bench.mlir_peers $(MLIR_PEERS)

.PHONY: peers
peers: all ## Exchange .tflite and .circle files with LiteRT, onert and tico (installs PyTorch)
	@"$$(scripts/python-env test)/bin/pytest" -q tests/peers/check_circle.py

.PHONY: executorch
executorch: python ## Run what ExecuTorch lowers beside Arm's model, and on a board (installs PyTorch)
	@scripts/setup mcu
	@"$$(scripts/python-env executorch)/bin/pytest" -q tests/peers/check_executorch.py

lint: sanitized ## Check format, lint, types and layering; FILES="..." narrows the C checks
	@scripts/lint $(FILES)

format: ## Reformat the sources
	@scripts/lint --fix $(FILES)

clean: ## Remove the builds
	rm -rf build

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s%s\n", $$1, $$2 }' Makefile
