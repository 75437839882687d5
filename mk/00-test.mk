# The tests. Unit tests are GLib programs in tests/unit; tests/cli holds shell scripts. Both speak TAP.
# Other fragments add what their tests need to `test-programs`.
JOBS ?= $(shell nproc)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TESTS ?= $(wildcard tests/cli/*.t) $(UNIT_TESTS)
# These spend their time in nvcc, so `make test` leaves them to `make check-sanitized`.
SWEEPS := $(wildcard tests/cli/cases-*.t) tests/cli/differential.t tests/cli/isolate.t
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: test test-programs check check-sanitized
test:
	scripts/bootstrap test
	$(MAKE) -j$(JOBS) check $(if $(filter file,$(origin TESTS)),TESTS='$(filter-out $(SWEEPS),$(TESTS))')

test-programs: $(BUILD)/archproof $(UNIT_TESTS)

check: test-programs
	ARCHPROOF_BUILD=$(abspath $(BUILD)) prove -j$(JOBS) --timer --exec '' $(TESTS)

check-sanitized:
	$(MAKE) -j$(JOBS) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' check

$(UNIT_TESTS): %: %.o $(BUILD)/libarchproof.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(PACKAGE_LIBS) $(SYSTEM_LIBS)

-include $(UNIT_TESTS:=.d)

# Sweeps that take from minutes to an hour.
.PHONY: check-slow
check-slow:
	scripts/bootstrap test
	$(MAKE) check JOBS=1 TESTS='$(wildcard tests/slow/*.t)'
