UV ?= $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
PYTEST = pytest -q -n auto --maxprocesses 6 --dist worksteal $(ARGS)

.PHONY: run test test-sqlite test-postgres test-clients test-installed lint

run: | $(UV)
	$(UV) run --frozen --no-dev wakeiq serve $(ARGS)

# Both at once, so that a core has work while a test waits for a job. ARGS may pick tests that only one of them has.
test: | $(UV)
	$(MAKE) --jobs=2 --keep-going --no-print-directory test-sqlite test-postgres

test-sqlite: | $(UV)
	$(UV) run --frozen $(PYTEST)

test-postgres: | $(UV)
	TEST_POSTGRES=1 $(UV) run --frozen $(PYTEST) || [ $$? = 5 ]

test-clients: | $(UV)
	npm install --prefix tests/clients --no-package-lock --no-audit --no-fund
	$(UV) run --frozen pytest tests/clients -n 2 --dist loadgroup $(ARGS)

test-installed: | $(UV)
	$(UV) run --frozen pytest -q tests/installed $(ARGS)

lint: | $(UV)
	$(UV) lock --check
	$(UV) run --frozen ruff check .
	$(UV) run --frozen ruff format --check .
	$(UV) run --frozen mypy
	$(UV) run --frozen lint-imports
	WAKEIQ_DATA_DIR=$$(mktemp -d) $(UV) run --frozen wakeiq makemigrations --check --dry-run

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
