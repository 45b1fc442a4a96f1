# Every target builds .venv first if it has to. PYTHON=/path/to/python3.10 chooses its interpreter.

BIN := $(CURDIR)/.venv/bin
LOCK := requirements-dev.txt
EXTRAS := dev,experiments,seq2seq,watch
PORT ?= 5005

export RASA_TELEMETRY_ENABLED := false
export TF_CPP_MIN_LOG_LEVEL ?= 3
# Without bytecode, each start of Rasa compiles TensorFlow's sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup chat chat-generator test test-all lint lock fit bench bench-generation check-install

setup: .venv/installed

.venv/installed: $(LOCK) setup.cfg
	PYTHON="$(PYTHON)" .ci/setup-venv --constraint $(LOCK) --editable ".[$(EXTRAS)]" </dev/null
	touch $@

# Rasa's shell stays open when piped input ends, so the input gets a last line that stops it.
RASA_SHELL = "$(BIN)/rasa" shell --quiet --interface 127.0.0.1 --port $(PORT)
TALK = if [ -t 0 ]; then $(RASA_SHELL); \
	else awk '{ sub(/\r$$/, "") } NF { print; fflush() } END { print "/stop" }' | $(RASA_SHELL); fi

chat: setup
	cd example_bot && "$(BIN)/rasa" train --fixed-model-name example </dev/null
	@cd example_bot && $(TALK)

# Training is skipped when the folder already holds this generator.
chat-generator: setup
	cd example_generator && "$(BIN)/ted-policy" seq2seq train --format rasa dialogues.yml --conditioned \
		--out models/generator --width 48 --feed-forward 96 --layers 1 --batch-tokens 512 </dev/null
	cd example_generator && "$(BIN)/rasa" train --fixed-model-name example </dev/null
	@cd example_generator && $(TALK)

test: setup
	"$(BIN)/python" -m pytest -m "not slow" --numprocesses 2 --dist loadfile

test-all: setup
	"$(BIN)/python" -m pytest

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache

# Keeps the locked versions that still fit setup.cfg. UPGRADE=--upgrade takes the newest.
lock:
	@uv --version >/dev/null 2>&1 || { echo "make lock needs uv: pip install uv" >&2; exit 1; }
	uv pip compile setup.cfg --all-extras --universal --python-version 3.10 --quiet $(UPGRADE) \
		--no-annotate --custom-compile-command "make lock" --output-file $(LOCK)

fit: setup
	.venv/bin/python -m fitting

bench: setup
	.venv/bin/python -m benchmarks.policy $(ROWS)

bench-generation: setup
	.venv/bin/python -m benchmarks.generation $(FLAGS)

check-install: setup
	.ci/check-install $(CHECKS)
