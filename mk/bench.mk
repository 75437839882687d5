# The benchmarks. Run them on an idle machine; BENCHES names some of them.
BENCHES ?= $(sort $(wildcard scripts/bench.d/*))

.PHONY: bench
bench: $(BUILD)/archproof
	scripts/bootstrap test
	@for bench in $(BENCHES); do \
		printf '\n== %s\n' "$$bench"; ARCHPROOF=$(abspath $<) "$$bench" || exit; \
	done
