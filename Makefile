PYTHON ?= python3
BIN := .venv/bin
KERNEL := $(wildcard tbdesk/kernel/*.[ch])
CONDA ?= micromamba
FUZZ_SECONDS ?= 300
# uv downloads, builds and unpacks side by side. It does not read pip's settings: see CONTRIBUTING.md.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
export UV_HTTP_TIMEOUT ?= 180
NOT_WORTH_COMPILING := site-packages/(.*/tests?|mypyc?|selenium|pyqtgraph/examples)/
# In an environment of its own, so that the tests show tbdesk needs none.
TENSORFLOW := build/tensorflow
PORTABLE := build/portable
SERVERS := build/servers
SPARK := build/spark
HTA := build/hta
TRACKERS := build/trackers
# The last version of wandb that has a reader of its own.
OLD_WANDB := build/wandb-0.21

.PHONY: run app portable-app bare-app check test-quick test test-source test-app test-portable-app test-all test-windows lint fuzz bench screenshots clean

# Open the demo, or LOGS=path. With no display, save the charts instead.
run: system-run .venv/installed
	@if $(BIN)/python -c 'from tbdesk.console.qt import has_display; exit(not has_display())'; then \
		$(BIN)/tbdesk $(if $(LOGS),--logdir "$(LOGS)",demo); \
	else \
		$(if $(LOGS),,$(BIN)/tbdesk demo --out build/demo &&) \
		$(BIN)/tbdesk plot "$(or $(LOGS),build/demo)" -o $(if $(LOGS),charts,demo).png && \
		echo "There is no display to open a window on, so the charts are in $(if $(LOGS),charts,demo).png."; \
	fi

# The app as dist/tbdesk/tbdesk, and this platform's packages beside it.
app: system-app
	$(PYTHON) packaging/build.py

# The same for Linux on x86-64, but it also starts on systems as old as RHEL 8. It needs micromamba, or CONDA=mamba.
portable-app: system-app $(PORTABLE)/installed
	$(CONDA) run --prefix $(abspath $(PORTABLE)) python packaging/build.py --portable

# Lint, types, import contracts and the quick tests, in one to two minutes.
check: system-test .venv/installed-dev
	$(MAKE) -j2 lint test-quick

test-quick: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'not slow and not integration'

test: system-test .venv/installed-dev
	$(MAKE) -j2 lint test-source

# Many tests wait for a window or a server, so a third process keeps two cores busy.
test-source: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist worksteal

test-app: system-test bare-app .venv/installed-dev
	$(BIN)/pytest packaging/smoke_test.py

test-portable-app: system-test-portable portable-app .venv/installed-dev
	$(BIN)/pytest packaging/smoke_test.py packaging/deb_test.py packaging/portable_test.py
	TBDESK_TEST_APP=$(abspath dist/tbdesk/tbdesk) $(BIN)/pytest -m slow tests/journeys/test_wayland.py

bare-app:
	$(PYTHON) packaging/build.py --app-only

# Also the packaged app, emulation, sanitizers, TensorFlow, Spark, Jupyter, real trackers, real servers and installs into fresh environments.
test-all: system-test-all .venv/installed-zig .venv/installed-tsne test $(TENSORFLOW)/installed $(SERVERS)/installed $(TRACKERS)/installed $(OLD_WANDB)/installed $(SPARK)/installed .venv/installed-jupyter
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m slow
	$(PYTHON) packaging/build.py
	$(BIN)/pytest packaging/smoke_test.py packaging/deb_test.py
	TBDESK_TENSORFLOW_PYTHON=$(abspath $(TENSORFLOW))/bin/python $(BIN)/pytest -k tensorflow_reads

# The tests, the app and its installer for Windows, under Wine. ONLY= names some steps: see docs/app.md.
test-windows: system-windows | $(BIN)/uv
	$(BIN)/python packaging/windows/under_wine.py $(ONLY)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The kernel and the parsers side by side, then the bombs.
fuzz: system-run .venv/installed-dev
	$(BIN)/python -m tests.kernel.sanitized $(FUZZ_SECONDS) & \
	$(BIN)/python -m tests.fuzzing $(FUZZ_SECONDS); parsers=$$?; wait $$! && exit $$parsers
	$(BIN)/pytest -m slow tests/fuzzing

bench: system-bench .venv/installed-tsne $(TENSORFLOW)/installed $(SERVERS)/installed $(HTA)/installed $(TRACKERS)/installed $(OLD_WANDB)/installed
	$(if $(filter app,$(or $(ONLY),app)),$(PYTHON) packaging/build.py)
	TBDESK_TENSORFLOW_PYTHON=$(abspath $(TENSORFLOW))/bin/python $(BIN)/python -m tests.benchmarks $(ONLY)

screenshots: system-test-all .venv/installed-dev
	$(BIN)/python -m tests.journeys.screenshots
	$(BIN)/python -m tests.journeys.plugin_screenshots
	$(BIN)/python -m tests.journeys.report_screenshots
	$(BIN)/python -m tests.journeys.tutorial_screenshots

clean:
	rm -rf .venv build dist *.egg-info tbdesk/kernel/*.so tbdesk/kernel/*.pyd

system-%:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tbdesk needs Python 3.11 or later; set PYTHON=")'
	@$(PYTHON) packaging/system_packages.py $*

$(TENSORFLOW)/installed:
	$(PYTHON) -m venv $(TENSORFLOW)
	$(TENSORFLOW)/bin/pip install --quiet tensorflow-cpu crcmod platformdirs pytest
	@touch $@

$(PORTABLE)/installed: packaging/portable/environment.yml
	@command -v $(CONDA) >/dev/null || { echo "This needs micromamba, or CONDA=mamba. 'make app' needs neither."; exit 1; }
	rm -rf $(PORTABLE) build/app/portable-env
	$(CONDA) env create --quiet --yes --prefix $(abspath $(PORTABLE)) --file $<
	@touch $@

$(HTA)/installed:
	$(PYTHON) -m venv $(HTA)
	$(HTA)/bin/pip install --quiet HolisticTraceAnalysis==0.5.0
	@touch $@

$(TRACKERS)/installed:
	$(PYTHON) -m venv $(TRACKERS)
	$(TRACKERS)/bin/pip install --quiet wandb mlflow trackio dvclive tensorboard tensorboardX pillow numpy
	@touch $@

$(OLD_WANDB)/installed:
	$(PYTHON) -m venv $(OLD_WANDB)
	$(OLD_WANDB)/bin/pip install --quiet wandb==0.21.4 pillow numpy
	@touch $@

$(SPARK)/installed:
	$(PYTHON) -m venv $(SPARK)
	$(SPARK)/bin/pip install --quiet pyspark
	@touch $@

# sshd is only unpacked: installing it would start a service. Run by root, it needs a user to drop to.
$(SERVERS)/installed:
	$(PYTHON) -m venv $(SERVERS)
	$(SERVERS)/bin/pip install --quiet 'moto[s3]' flask flask-cors gcp-storage-emulator
	test -x /usr/sbin/sshd || (cd $(SERVERS) && apt-get -qq download openssh-server && dpkg -x openssh-server_*.deb .)
	test $$(id -u) != 0 || id sshd || useradd --system --shell /usr/sbin/nologin sshd
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py $(KERNEL) | $(BIN)/pip
	@rm -f tbdesk/kernel/*.so
	$(BIN)/pip install --quiet --editable .
	@$(BIN)/python -m compileall -q tbdesk
	@touch $@

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet uv

# The tests start many processes, so what they import is compiled once, here.
# A file that does not compile is no error, as with pip: PySide6 has templates that end in .py.
.venv/installed-dev: pyproject.toml setup.py $(KERNEL) | $(BIN)/uv
	@rm -f tbdesk/kernel/*.so
	$(INSTALL) --reinstall-package tbdesk --editable '.[dev]'
	@$(BIN)/python -m compileall -qq -j 0 -x '$(NOT_WORTH_COMPILING)' tbdesk .venv/lib/python*/site-packages || true
	@touch .venv/installed $@

.venv/installed-jupyter: | .venv/installed-dev
	$(INSTALL) ipykernel nbclient
	@touch $@

# A C compiler for macOS.
.venv/installed-zig: .venv/installed-dev
	$(INSTALL) ziglang
	@touch $@

# It brings SciPy and scikit-learn, which are too large for every test run.
.venv/installed-tsne: .venv/installed-dev
	$(BIN)/pip install --quiet openTSNE
	@touch $@
