# Each target does its own set-up: uv goes into .uv/, and the project into .venv/.
UV := .uv/bin/uv
BIN := .venv/bin
NOTEBOOKS := $(sort $(wildcard notebooks/*.ipynb))

.PHONY: run test lint notebooks lab wheel-check constraints

run: .venv/.run
	$(BIN)/ppl-models check

test: .venv/.dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: .venv/.dev
	$(BIN)/python notebooks/refresh.py $(NOTEBOOKS)

lab: .venv/.run
	$(UV) pip install --quiet --python .venv --constraints constraints.txt --editable ".[notebooks]"
	$(BIN)/jupyter lab notebooks

# Install the wheel into a clean environment outside the checkout, and do the main job there.
wheel-check: .venv/.run
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(UV) build --quiet --wheel --out-dir "$$scratch"; \
	$(UV) venv --quiet --python $(BIN)/python "$$scratch/env"; \
	$(UV) pip install --quiet --python "$$scratch/env" --constraints constraints.txt "$$scratch"/*.whl; \
	cd "$$scratch"; ls env/lib/*/site-packages/analytic/py.typed env/lib/*/site-packages/ppl_models/py.typed; \
	env/bin/ppl-models check --seed 1

constraints: | $(UV)
	$(UV) export --quiet --upgrade --all-extras --no-hashes --no-header --no-annotate --no-emit-project \
		--output-file constraints.txt

$(UV):
	python3 -m venv .uv
	.uv/bin/python -m pip install --quiet uv

$(BIN)/python: | $(UV)
	$(UV) venv --quiet --clear --python '>=3.12' .venv

.venv/.run: pyproject.toml constraints.txt | $(UV) $(BIN)/python
	$(UV) pip install --python .venv --constraints constraints.txt --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(UV) $(BIN)/python
	$(UV) pip install --python .venv --constraints constraints.txt --editable . --group dev
	touch $@ .venv/.run
