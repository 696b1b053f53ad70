# A short front for CMake and scripts/. `make help` lists the targets.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
export JOBS
MAKEFLAGS += --no-print-directory
PREFIX ?= /usr/local
# Taken from the command line only, since an environment may well hold such names.
WHAT =
ARGS =

SANITIZED = scripts/build build/sanitized all -DTENON_TESTS=ON -DTENON_SANITIZE=ON -DTENON_WERROR=ON
TEST_BIN = "$$(scripts/python-env test)"/bin
TEST_PATH = PYTHONPATH=tests:tests/helpers

.PHONY: all demo python wheel install install-refmodel test lint unit cross pytest check fuzz \
	conformance peers bench docs promises clean help

all: ## Build the command, optimised, as build/tenon
	@scripts/build build

demo: ## Install what is missing, build, train a small model and classify a picture
	@scripts/setup build python
	@$(MAKE) all build/demo/shapes.tflite
	@examples/demo

# BLAS's threads only slow products this small.
build/demo/shapes.tflite: $(wildcard examples/shapes/*.py)
	@env=$$(scripts/python-env demo) && OMP_NUM_THREADS=1 "$$env/bin/python" -m examples.shapes $(@D)

python: all ## Build the Python package in place, for PYTHONPATH=python
	@scripts/setup --check python
	@cmake --build build --target tenon_python
	@cd python/tenon && ln -sf ../../build/_native.*.so .

wheel: ## Build the Python wheel, in dist/
	@scripts/setup --check build python
	@mkdir -p build && rm -f dist/tenon_nn-*.whl
	@"$$(scripts/python-env wheel)/bin/python" -m build --wheel --no-isolation \
		-Cbuild-dir=build/wheel -Cbuild.tool-args=-j$(JOBS) $(WHEEL) >build/wheel.log 2>&1 || \
		{ cat build/wheel.log && exit 1; }
	@scripts/tag-wheel
	@ls dist/tenon_nn-*.whl

install: all ## Install the command, libraries, headers and manual under PREFIX; takes DESTDIR
	@DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(PREFIX)"

install-refmodel: all ## Put tenon in PREFIX/bin, with links named tosa_reference_model and tosa_verify
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install build/tenon "$(DESTDIR)$(PREFIX)/bin/tenon"
	ln -sf tenon "$(DESTDIR)$(PREFIX)/bin/tosa_reference_model"
	ln -sf tenon "$(DESTDIR)$(PREFIX)/bin/tosa_verify"

test: ## Install what is missing, then run all that CI asks for
	@scripts/setup build python test browser mcu cross
	@$(MAKE) lint
	@scripts/check warnings
	@$(MAKE) unit
	@$(MAKE) cross
	@$(MAKE) pytest
	@scripts/check wheel

lint: ## Check format, lint, types and layering; FILES="..." narrows the C checks
	@$(SANITIZED)
	@scripts/build build/sanitized tenon_python
	@python3 scripts/check_circles.py build/sanitized
	@scripts/lint $(FILES)

unit: ## Run the C tests, with sanitizers
	@$(SANITIZED)
	@cd build/sanitized && ctest --output-on-failure -j $(JOBS)

cross: ## Run the kernel and plan tests on Arm, under QEMU
	@scripts/check cross

pytest: python ## Run the Python tests; ARGS=tests/cli narrows them
	@$(TEST_BIN)/pytest -q -n $(JOBS) --dist worksteal $(ARGS)

check: ## Run one of the further checks; WHAT=help lists them
	@scripts/check "$(WHAT)" $(ARGS)

fuzz: all ## Compare random graphs, then run each fuzzer for 10 CPU-minutes; FUZZ=--help
	@scripts/check graphs $(GRAPHS)
	@scripts/build build/fuzz "fuzzers compare_graphs" -DCMAKE_C_COMPILER=clang -DTENON_FUZZ=ON \
		-DTENON_SANITIZE=ON -DTENON_TESTS=ON -DTENON_WERROR=ON
	@$(TEST_PATH) $(TEST_BIN)/python -m fuzz $(FUZZ)

conformance: all ## Compare with Arm's TOSA tools on 10,000 generated cases; CONFORMANCE=--help
	@$(TEST_PATH) "$$(scripts/python-env tosa)/bin/python" -m conformance $(CONFORMANCE)

peers: all ## Compare results with another tool's; WHAT=help lists them
	@scripts/peers "$(or $(WHAT),circle)" $(ARGS)

bench: python ## Time Tenon beside its peers; BENCH=--core is quick; WHAT=help lists other benchmarks
	@scripts/bench "$(or $(WHAT),models)" $(BENCH) $(ARGS)

docs: python ## Write the tables of docs/operators.md
	@$(TEST_PATH):python $(TEST_BIN)/python tests/docs/operators_page.py

promises: python ## Record the C, command and Python interfaces that the manual shows
	@TENON_RECORD_PROMISES=1 $(TEST_BIN)/pytest -q tests/compatibility

clean: ## Remove the builds
	rm -rf build

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s%s\n", $$1, $$2 }' Makefile
