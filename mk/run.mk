# `make run` does the main job, after installing what it lacks. `make run ARGS='--format tap'` passes options.
# Only archproof's own output goes to standard output, so that it can be piped.
.PHONY: run
run:
	@scripts/bootstrap run
	@$(MAKE) --silent --no-print-directory -j$(JOBS) all >&2
	@$(BUILD)/archproof run $(ARGS)
