# The tests. Unit tests are GLib programs in tests/unit; tests/cli holds shell scripts. Both speak TAP.
# Other fragments add what their tests need to `test-programs`.
JOBS ?= $(shell nproc)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TESTS ?= $(wildcard tests/cli/*.t) $(UNIT_TESTS)
# Two kinds of test run only once, to keep CI short. The dear ones spend their time in compilers or waiting, and run under the
# sanitizers.
DEAR := $(patsubst %,tests/cli/%.t,archs-stories bundle cache clean-builds compare-kernels config diagnose \
    differential each-test faults images inspect inspect-loads isolate links list machine-code moved own-build \
    own-cache own-calls own-command own-copy own-defaults own-rerun own-steps own-tests packages passes products \
    project released run-time runner setup shim-code shim-hooks ships side-by-side stale stop suites wheels)
# These check what is around the harness, and run in `make test`. shim-hooks.t runs the shim under the sanitizers.
SURROUNDINGS := $(patsubst %,tests/cli/%.t,ci docs install published report-html shim slurm)
# $(call without,SOME), unless TESTS was given.
without = $(if $(filter file,$(origin TESTS)),TESTS='$(filter-out $(1),$(TESTS))')
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# Linked so, the program starts in about half the time, and the tests start it thousands of times.
SANITIZED = BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' LDFLAGS='-static-libasan -static-libubsan -no-pie'

.PHONY: test test-programs check sanitized-programs check-sanitized
test:
	scripts/bootstrap test
	$(MAKE) -j$(JOBS) check $(call without,$(DEAR))

test-programs: $(BUILD)/archproof $(UNIT_TESTS)

check: test-programs
	ARCHPROOF_BUILD=$(abspath $(BUILD)) prove -j$(JOBS) --timer --exec '' $(TESTS)

sanitized-programs:
	$(MAKE) -j$(JOBS) $(SANITIZED) test-programs

check-sanitized:
	$(MAKE) -j$(JOBS) $(SANITIZED) check $(call without,$(SURROUNDINGS))

$(UNIT_TESTS): %: %.o $(BUILD)/libarchproof.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(PACKAGE_LIBS) $(SYSTEM_LIBS)

-include $(UNIT_TESTS:=.d)

# Sweeps that take from a minute to an hour.
.PHONY: check-slow
check-slow:
	scripts/bootstrap test
	$(MAKE) check JOBS=1 TESTS='$(wildcard tests/slow/*.t)'
