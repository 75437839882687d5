# The tests that need a GPU. They run one at a time, since some of them are timings.
.PHONY: check-gpu
check-gpu: $(BUILD)/archproof
	ARCHPROOF_BUILD=$(abspath $(BUILD)) prove --timer --exec '' $(filter-out %/lib.sh,$(wildcard tests/gpu/*.sh))
