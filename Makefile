PYTHON ?= python3
PINS := -c requirements/pins.txt
# The demo has an environment of its own, which spares it the training libraries.
DEMO := .venv-demo
DEV := .venv

.PHONY: demo test kills lint accuracy simulated-accuracy service-benchmark bench reference-models pins

demo: $(DEMO)/installed
	$(DEMO)/bin/tuyere demo $(if $(PORT),--port $(PORT))

# Three processes for two cores, since many tests wait for a server.
test: $(DEV)/installed
	OMP_NUM_THREADS=1 $(DEV)/bin/pytest --numprocesses 3 --dist loadfile

kills: $(DEV)/installed
	KILLS=200 $(DEV)/bin/pytest --numprocesses 2 tests/service/running/test_kill.py

lint: $(DEV)/installed
	$(DEV)/bin/ruff check
	$(DEV)/bin/ruff format --check
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports --no-cache

accuracy: $(DEV)/installed
	$(if $(DATA),,$(error Name the folder of public data sets: make accuracy DATA=FOLDER))
	$(DEV)/bin/python -m benchmarks.accuracy "$(DATA)"
	$(DEV)/bin/python -m benchmarks.energy "$(DATA)"
	$(DEV)/bin/python -m benchmarks.forecast_accuracy "$(DATA)"
	$(DEV)/bin/python -m benchmarks.heat_level.accuracy "$(DATA)"
	$(DEV)/bin/python -m benchmarks.health_upsets "$(DATA)"
	$(DEV)/bin/python -m benchmarks.health_alarms "$(DATA)"
	$(DEV)/bin/python -m benchmarks.health_coarse "$(DATA)"
	$(DEV)/bin/python -m benchmarks.alarm_load "$(DATA)"
	$(DEV)/bin/python -m benchmarks.matrix_effects "$(DATA)"
	$(DEV)/bin/python -m benchmarks.retraining "$(DATA)"
	$(DEV)/bin/python -m benchmarks.slag_burner "$(DATA)"
	$(DEV)/bin/python -m benchmarks.papers "$(DATA)"

simulated-accuracy: $(DEV)/installed
	$(DEV)/bin/python -m benchmarks.health_simulated
	$(DEV)/bin/python -m benchmarks.health_coarse
	$(DEV)/bin/python -m benchmarks.forecast_simulated
	$(DEV)/bin/python -m benchmarks.charging
	$(DEV)/bin/python -m benchmarks.heat_level
	$(DEV)/bin/python -m benchmarks.slag_simulated
	$(DEV)/bin/python -m benchmarks.energy

service-benchmark: $(DEV)/installed
	$(DEV)/bin/python -m benchmarks.service
	$(DEV)/bin/python -m benchmarks.slag_speed

# It installs the other model servers into .venv-peers, from requirements/peers.
bench: $(DEV)/installed
	@command -v wrk >/dev/null || { echo "make bench needs wrk, which Debian packages" >&2; exit 1; }
	@command -v influxd >/dev/null || { echo "make bench needs Debian's influxdb" >&2; exit 1; }
	$(DEV)/bin/python -m benchmarks.speed $(ARGS) $(if $(DATA),--data "$(DATA)")

reference-models: $(DEV)/installed
	$(DEV)/bin/python -m tuyere_training.reference

# Moves every pin to the newest release that pyproject.toml allows. torch's is moved by hand, first.
pins:
	$(PYTHON) -m venv --clear .venv-pins
	sh requirements/cpu-torch.sh .venv-pins/bin/pip
	.venv-pins/bin/pip install --quiet -e ".[train,opcua,camera,dev]"
	.venv-pins/bin/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements/pins.txt
	rm -r .venv-pins

$(DEMO)/installed: EXTRAS :=
$(DEV)/installed: EXTRAS := [train,opcua,camera,dev]
%/installed: pyproject.toml requirements/pins.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tuyere needs Python 3.11 or newer: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $*
	$(if $(EXTRAS),sh requirements/cpu-torch.sh $*/bin/pip)
	$*/bin/pip install --quiet $(PINS) -e ".$(EXTRAS)"
	touch $@
