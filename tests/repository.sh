# shellcheck shell=bash
# For the tests of --against: enters a repository with a project in app/, a submodule and an ignored header.
export GIT_CONFIG_GLOBAL=$SCRATCH/gitconfig GIT_CONFIG_NOSYSTEM=1
printf '[user]\nname = a\nemail = a@example.com\n[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n' >gitconfig
commit() { git add -A && git commit -qm "$1"; }
state() { find "$1" -printf '%p %T@ %s\n' | sort; }
results=$SCRATCH/change.jsonl
against() { run archproof build --against "$1" -o "$results" "${@:2}"; }

git init -q parts && (cd parts && echo '#define STEP 1' >step.h && commit one && echo '#define STEP 2' >step.h && commit two)
git init -q repo && cd repo && mkdir app || exit 1
git submodule -q add ../parts parts && git -C parts checkout -q HEAD~
cat >app/k.cu <<'END'
#include "../parts/step.h"
__global__ void stays(int *x) { *x = 0; }
__global__ void steps(int *x) { *x += STEP; }
END
cat >app/Makefile <<'END'
ARCHS = 75 90
all: k.o host.o
k.o: k.cu
	nvcc -cubin -arch=sm_90 k.cu -o k.cubin
	$(if $(filter 75,$(ARCHS)),nvcc -cubin -arch=sm_75 k.cu -o k75.cubin)
host.o: host.c
	cc -c $(CURDIR)/host.c -include local/extra.h
END
echo 'int host;' >app/host.c
echo local/ >.gitignore
mkdir app/local && : >app/local/extra.h
commit first
