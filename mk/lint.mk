# `make lint` runs every check. Each also runs alone, and `make lint-tidy C_FILES=harness/base/text.c` narrows one.
CODE_FOLDERS = $(wildcard harness shim kernels tests integrations examples scripts packaging .ci)
# tests/cases holds programs as they were reported, faults and all.
find_code = $(sort $(shell find $(CODE_FOLDERS) -path tests/cases -prune -o -type f \( $(1) \) -print))

C_FILES = $(call find_code,-name '*.c')
FORMATTED_FILES = $(call find_code,-name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cpp')
SHELL_FILES = $(sort $(shell grep -rlE '^\#(!.*[/ ](ba)?sh$$| shellcheck shell=)' $(CODE_FOLDERS)))
LINT_CFLAGS = $(HARNESS_CFLAGS) -DSHIM_FOLDER='"$(BUILD)/shim"' -Ikernels/include -Itests $(WARNINGS)
# The analyser's default budget for a function takes several times as long.
TIDY_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=10000

LINTS := lint-layers lint-format lint-shell lint-warnings lint-types lint-tidy lint-kernels lint-package
.PHONY: lint $(LINTS)
lint:
	scripts/bootstrap lint
	$(MAKE) --keep-going $(LINTS)

lint-layers:
	scripts/check-layers harness

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED_FILES)

lint-shell:
	@printf '%s\n' $(SHELL_FILES) | xargs -P$(JOBS) -n8 shellcheck --external-sources --source-path=SCRIPTDIR:tests

lint-warnings:
	@printf '%s\n' $(filter-out tests/%,$(C_FILES)) | xargs -r -P$(JOBS) -n20 $(CC) $(LINT_CFLAGS) -Werror -fsyntax-only

# pyproject.toml has mypy's settings.
lint-types:
	mypy --cache-dir $(BUILD)/mypy $(filter-out tests/% integrations/%,$(call find_code,-name '*.py'))

lint-tidy:
	@printf '%s\n' $(C_FILES) | \
	    xargs -P$(JOBS) -I{} clang-tidy --quiet {} -- $(LINT_CFLAGS) $(TIDY_BUDGET) -fno-caret-diagnostics

lint-kernels:
	@scripts/tidy-kernels $(wildcard kernels/*/*.cu)

# Until the project has a LICENSE, the package has no copyright file.
lint-package: deb
	lintian --allow-root --fail-on error,warning $(if $(wildcard LICENSE),,--suppress-tags no-copyright-file) \
	    $(DIST)/archproof_$(VERSION)_*.deb
