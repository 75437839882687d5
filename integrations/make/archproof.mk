# Takes nvcc's arch flags from `archproof archs`. Include this in a GNU Makefile and use:
#
#   $(ARCHPROOF_GENCODE)           the -gencode flags
#   $(call archproof_archs,torch)  the same list in another dialect
#
# These may be set before the include, after it or on the command line:
#
#   ARCHPROOF_ARCHS     a list in any dialect; by default the visible GPUs, and PTX for the highest
#   ARCHPROOF_FALLBACK  the list to use, aloud, when there is no GPU; without it that is an error
#   ARCHPROOF_OPTIONS   more options, such as --ptx highest or --drop-unsupported
#   NVCC                the compiler that the list is checked against
#   ARCHPROOF           the program

ARCHPROOF ?= archproof
ARCHPROOF_ARCHS ?= native
NVCC ?= nvcc

archproof_quote = '$(subst ','\'',$1)'

# Before Make 4.4, $(shell) sees no variable that was set on Make's command line or in a Makefile.
archproof_devices = $(if $(filter-out undefined,$(origin CUDA_VISIBLE_DEVICES)),\
    CUDA_VISIBLE_DEVICES=$(call archproof_quote,$(CUDA_VISIBLE_DEVICES)))

# NVCC may hold a launcher before the compiler, and flags after it.
archproof_nvcc = $(firstword $(filter %nvcc,$(NVCC)) $(NVCC))

archproof_archs = $(or $(shell $(archproof_devices) $(ARCHPROOF) archs --to $1 $(ARCHPROOF_OPTIONS) \
    --toolkit "$$(command -v $(archproof_nvcc) || echo $(archproof_nvcc))" \
    $(if $(ARCHPROOF_FALLBACK),--fallback $(call archproof_quote,$(ARCHPROOF_FALLBACK))) \
    -- $(call archproof_quote,$(ARCHPROOF_ARCHS))),\
    $(error the CUDA arch list "$(ARCHPROOF_ARCHS)" cannot be used))

# Worked out once, on first use, so that `make clean` needs neither a GPU nor a toolkit.
ARCHPROOF_GENCODE = $(eval ARCHPROOF_GENCODE := $$(call archproof_archs,nvcc))$(ARCHPROOF_GENCODE)
