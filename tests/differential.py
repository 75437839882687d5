#!/usr/bin/env python3
"""Holds archproof against plain nvcc on generated projects that are edited between cached and resumed runs.

usage: differential.py [--seed N] [--cells N] [--rounds N] ARCHPROOF NVCC...

A scenario is a small project with a few switches, each of which can break or mend the build through a file, a
link, a flag or the environment. Every round flips one, or moves the project to another folder, or both. It then runs
archproof with the same cache, and compares each cell with the command that a user would type, which is written here.
It prints TAP, with a test for each scenario.
"""
from __future__ import annotations

import argparse
import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

ARCHS = [75, 80, 86, 89, 90]
Switch = Callable[[bool], None]


class Project:
    """Features add source lines and flags once, and a switch that sets their files in each round."""

    def __init__(self, rng: random.Random, folder: Path, nvcc: str) -> None:
        self.rng, self.folder, self.nvcc = rng, folder, nvcc
        self.root = folder / "project"
        self.archs = sorted(rng.sample(ARCHS, 2))
        self.top: list[str] = []
        self.device: list[str] = []
        self.calls: list[str] = []
        self.fixed: list[str] = []
        self.flags: list[str] = []
        self.env: dict[str, str] = {}
        self.others: list[str] = []
        self.main = "int main()"
        self.link = False
        self.switches: dict[str, Switch] = {}

    def write(self, name: str, text: str | None) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.write_text(text)

    def sh(self, line: str) -> None:
        subprocess.run(line, shell=True, cwd=self.root, check=True, capture_output=True)

    def fault(self) -> str:
        """A directive that fails every target, or those of one arch."""
        test = self.rng.choice(["1", f"__CUDA_ARCH__ == {self.rng.choice(self.archs)}0"])
        return f"#if {test}\n#error broken\n#endif\n"

    def search(self, name: str) -> str:
        """Puts a new folder on the include path, spelled in one of the ways that people do."""
        folder = self.rng.choice([name, f"../{name}", str(self.folder / name)])
        (self.root / folder).mkdir(exist_ok=True)
        self.fixed += self.rng.choice([
            [f"-I{folder}"], ["-I", folder], [f"-Inowhere,{folder}"], ["-isystem", folder],
            [f"--include-path={folder}"], ["-Xcompiler", f"-I{folder}"], [f"-Xcompiler=-Wall,-I{folder}"]])
        return folder.replace(str(self.folder), "..")

    def move(self, folder: Path) -> None:
        """As a second checkout does, or a CI runner that has lost the first."""
        shutil.copytree(self.folder, folder, symlinks=True, copy_function=shutil.copy)
        if self.rng.random() < 0.5:
            shutil.rmtree(self.folder)
        self.fixed = [word.replace(str(self.folder), str(folder)) for word in self.fixed]
        self.folder, self.root = folder, folder / "project"


def edited_header(p: Project) -> Switch:
    folder, fault = p.search("edited"), p.fault()
    p.top.append(p.rng.choice(['#include "edited.h"', "#include <edited.h>"]))
    return lambda on: p.write(f"{folder}/edited.h", fault if on else "// fine\n")


def shadowing_header(p: Project) -> Switch:
    p.fixed += ["-Ifirst", "-Isecond"]
    p.write("second/shade.h", "// fine\n")
    p.write("first/.keep", "")
    p.top.append(p.rng.choice(['#include "shade.h"', '#include /* why */ "shade.h"', '#inc\\\nlude "shade.h"',
                               '#define SHADE "shade.h"\n#include SHADE']))
    where, fault = p.rng.choice(["first/shade.h", "src/shade.h"]), p.fault()
    return lambda on: p.write(where, fault if on else None)


def optional_header(p: Project) -> Switch:
    folder = p.search("optional")
    prelude, test = p.rng.choice([
        ("", "__has_include(<maybe.h>)"),
        ("#define HAVE(x) __has_include(x)", "HAVE(<maybe.h>)"),
        ("#define HAVE(x) \\\n    __has_include(x)", 'HAVE("maybe.h")'),
        ("#define MAYBE <maybe.h>", "__has_include(MAYBE)"),
        ("#define FOUND __has_include(<maybe.h>)", "FOUND")])
    p.top.append(f"{prelude}\n#if {test}\n{p.fault()}#endif")
    return lambda on: p.write(f"{folder}/maybe.h", "" if on else None)


def swapped_link(p: Project) -> Switch:
    p.write("good/linked.h", "// fine\n")
    p.write("bad/linked.h", p.fault())
    p.fixed.append("-Icurrent")
    p.top.append("#include <linked.h>")
    return lambda on: p.sh(f"ln -sfn {'bad' if on else 'good'} current")


def forced_header(p: Project) -> Switch:
    p.fixed += p.rng.choice([["-include", "forced.h"], ["-Xcompiler", "-include,forced.h"]])
    fault = p.fault()
    return lambda on: p.write("forced.h", fault if on else "// fine\n")


def other_include_folder(p: Project) -> Switch:
    p.write("../one/include/versioned.h", "// fine\n")
    p.write("../two/include/versioned.h", p.fault())
    p.top.append("#include <versioned.h>")
    return lambda on: p.flags.append(f"-I{p.folder}/{'two' if on else 'one'}/include")


def macro(p: Project) -> Switch:
    p.top.append(f"#ifdef BREAK\n{p.fault()}#endif")
    way = p.rng.choice(["flag", "variable", "file"])
    p.fixed += ["--options-file", "more.rsp"] if way == "file" else []

    def switch(on: bool) -> None:
        p.write("more.rsp", "-DBREAK\n" if on else "-DSOUND\n")
        p.flags += ["-DBREAK"] if on and way == "flag" else []
        p.env.update({"NVCC_APPEND_FLAGS": "-DBREAK"} if on and way == "variable" else {})
    return switch


def own_path(p: Project) -> Switch:
    """Breaks where the length of the source's path is odd, or even, so a move can flip it too."""
    size = "constexpr int size(const char *text) { return *text ? 1 + size(text + 1) : 1; }\n"
    p.top.append('#include "parity.h"\n' + p.rng.choice([
        'static_assert(sizeof(__FILE__) % 2 == PARITY, "moved");',
        size + 'static_assert(size(__FILE__) % 2 == PARITY, "moved");',
        size + 'static_assert(size(__builtin_FILE()) % 2 == PARITY, "moved");',
        'template <int N> int note(const char (&)[N]) { static_assert(N % 2 == PARITY, "moved"); return N; }\n'
        "int noted = note(__FILE__);"]))
    return lambda on: p.write("src/parity.h", f"#define PARITY {int(on)}\n")


def error_check(p: Project) -> Switch:
    folder = p.search("checks")
    p.top.append("#include <check.h>")
    p.device.append("assert(x);")
    p.calls.append("CHECK(0)")
    fault = p.fault()
    return lambda on: p.write(f"{folder}/check.h", (
        "#include <assert.h>\n#include <stdio.h>\n#define CHECK(x) check(x, __FILE__)\n"
        "inline int check(int x, const char *file) { assert(!x); return puts(file); }\n") + (fault if on else ""))


def embedded_file(p: Project) -> Switch:
    p.top.append('#ifndef __CUDA_ARCH__\nasm(".pushsection .rodata\\n.incbin \\"blob\\"\\n.popsection");\n#endif')
    return lambda on: p.write("blob", None if on else "data")


def newer_instruction(p: Project) -> Switch:
    p.device.append('#include "instruction.h"')
    return lambda on: p.write("src/instruction.h", 'asm volatile("griddepcontrol.wait;");\n' if on else "\n")


def inlined_function(p: Project) -> Switch:
    p.top.append("__attribute__((always_inline)) int twice(int x) { return 2 * x; }")
    p.calls.append("twice(1)")
    return lambda on: p.flags.extend(["-Xcompiler", "-fPIC"] if on else [])


def static_library(p: Project) -> Switch:
    p.top.append('extern "C" int aaa();')
    p.calls.append("aaa()")
    p.fixed += ["-L.", "-lstatic"]
    return lambda on: p.sh(f"echo 'int {'bbb' if on else 'aaa'}() {{ return 0; }}' | gcc -xc -c - -o s.o && "
                           "rm -f libstatic.a && ar rcD libstatic.a s.o && touch -d @1 libstatic.a")


def needed_library(p: Project) -> Switch:
    def switch(on: bool) -> None:
        p.sh(f"echo 'int {'other' if on else 'deep'}() {{ return 0; }}' | gcc -xc -shared -fPIC - -o dep/libdeep.so")
    p.write("dep/.keep", "")
    switch(False)
    p.sh("echo 'int deep(); int top() { return deep(); }' | "
         'gcc -xc -shared -fPIC - -Ldep -ldeep -Wl,-rpath,"$PWD/dep" -o libtop.so')
    p.top.append('extern "C" int top();')
    p.calls.append("top()")
    p.fixed += ["-L.", "-ltop"]
    return switch


def linker_script(p: Project) -> Switch:
    p.fixed += p.rng.choice([["-Xlinker", "--version-script=v.map"], ["-Xlinker=--dynamic-list=v.map"]])
    return lambda on: p.write("v.map", "{ main" if on else "{ main; };")


def host_lto(p: Project) -> Switch:
    p.fixed += ["-Xcompiler", "-flto"]
    p.top.append('#include "lto.h"')
    p.calls.append("maybe()")
    return lambda on: p.write("src/lto.h", "int maybe();\n" if on else "static int maybe() { return 0; }\n")


def main_in_library(p: Project) -> Switch:
    p.sh("echo 'int test(); int main() { return test(); }' | g++ -xc++ -c - -o m.o && ar rc libmain.a m.o")
    p.main, p.link = "int test()", True
    p.fixed += ["-L.", "-lmain"]
    p.top.append('#include "helper.h"')
    p.calls.append("helper()")
    return lambda on: p.write("src/helper.h", "int helper();\n" if on else "static int helper() { return 0; }\n")


def host_file(p: Project) -> Switch:
    name = p.rng.choice(["src/part.c", "src/part.cpp"])
    p.others.append(name)
    p.link = True
    p.top.append('extern "C" int part();' if name.endswith(".c") else "int part();")
    p.calls.append("part()")
    # `new` is a name in C alone.
    body = "int new = 0; return new;" if name.endswith(".c") else "return int{};"
    return lambda on: p.write(name, f"int {'gone' if on else 'part'}(void) {{ {body} }}\n")


def device_library(p: Project) -> Switch:
    p.write("lib.cu", "extern __device__ int absent();\n__global__ void lib(int *x) { *x = absent(); }\n")
    p.sh(f"{p.nvcc} -rdc=true -gencode arch=compute_{p.archs[0]},code=sm_{p.archs[0]} -lib lib.cu -o libdevice.a")
    return lambda on: p.flags.extend(["-L.", "-ldevice"] if on else [])


def device_function(p: Project) -> Switch:
    p.fixed.append("-rdc=true")
    p.top.append('#include "device.h"')
    p.device.append("*x += far();")
    guard = f"#if __CUDA_ARCH__ != {p.rng.choice(p.archs)}0"
    return lambda on: p.write("src/device.h", "__device__ int far();\n" + (guard if on else "#if 1") +
                              "\n__device__ int far() { return 1; }\n#endif\n")


COMPILING = [edited_header, shadowing_header, optional_header, swapped_link, forced_header, other_include_folder,
             macro, own_path, error_check, embedded_file, newer_instruction, inlined_function]
LINKING = [static_library, needed_library, linker_script, host_lto, main_in_library, host_file, device_library,
           device_function]


def gencode(target: str) -> list[str]:
    return ["-gencode", f"arch=compute_{target.split('_')[1]},code={target}"]


class Scenario:
    def __init__(self, seed: int, folder: Path, archproof: str, nvccs: list[str]) -> None:
        self.rng = rng = random.Random(seed)
        self.archproof, self.folder = archproof, folder
        self.project = p = Project(rng, folder / "at0", nvccs[seed % len(nvccs)])
        p.root.mkdir(parents=True)
        self.kind = rng.choice(["object", "program", "program", "program", "database"])
        features = rng.sample(COMPILING, 2)
        if self.kind == "program":
            features[0] = rng.choice(LINKING)
        for feature in features:
            p.switches[feature.__name__] = feature(p)
        if self.kind == "database":
            p.switches["arch_flags"] = self.arch_flags()
            self.entry = rng.choice(["src/main.cu", "@/src/main.cu"])
        self.on = dict.fromkeys(p.switches, False)
        self.targets = [f"{form}_{arch}" for arch in p.archs for form in ("sm", "compute")]
        self.known: dict[tuple[object, ...], bool] = {}
        self.left: list[Path] = []
        entry = p.main if self.kind == "program" else "int entry()"
        p.write("src/main.cu", "\n".join(p.top + ["__global__ void kernel(int *x) {"] + p.device + [
            "*x += 1; }", f"{entry} {{ kernel<<<1, 1>>>(nullptr); return {' + '.join(p.calls + ['0'])}; }}\n"]))

    def arch_flags(self) -> Switch:
        """Lists that nvcc refuses whole, or that compile a cubin from lower PTX, or a missing include path."""
        p = self.project
        low, high = p.archs
        sound = gencode(f"sm_{high}") + gencode(f"compute_{high}")
        broken = self.rng.choice([
            ["-gencode", f"arch=compute_{low},code=sm_{high}"],
            gencode("sm_100") + gencode("sm_100f"),
            gencode(f"sm_{high}") + gencode("sm_120") + ["-cubin"]])
        p.top.append(f"#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < {high}0\n#error too old\n#endif")
        return lambda on: p.flags.extend(broken if on else sound)

    def passes(self, words: list[str]) -> bool:
        """A command's answer is reused while the folder and every switch are as they were, since its files are then too."""
        key = (self.project.folder, tuple(self.on.values()), tuple(words))
        if key not in self.known:
            p = self.project
            self.known[key] = subprocess.run(words + ["-o", str(self.folder / "plain.out")], cwd=p.root,
                                             env={**os.environ, **p.env}, capture_output=True).returncode == 0
        return self.known[key]

    def plain(self, target: str, links: bool = True) -> bool:
        p = self.project
        sources = [str(p.root / "src/main.cu")] + (p.others if links and self.kind == "program" else ["-c"])
        return self.passes([p.nvcc] + p.fixed + p.flags + gencode(target) + sources)

    def allowed(self, target: str) -> set[str]:
        if not self.plain(target):
            # PTX that ptxas refuses is reported before a link that fails too.
            bad_too = self.plain(target, False) and not self.plain(target.replace("compute", "sm"), False)
            return {"bad-ptx"} if bad_too else {"build-failed", "unsupported"}
        if target.startswith("sm_") or self.plain(target.replace("compute", "sm")):
            return {"built"}
        # A library's relocatable cubins say nothing of the project's own PTX.
        return {"bad-ptx", "built"} if self.on.get("device_library") else {"bad-ptx"}

    def build(self, selection: list[str], resume: bool) -> tuple[subprocess.CompletedProcess[str], list[Any]]:
        p = self.project
        words = [self.archproof, "build", "-j1", "--cache", str(self.folder / "cache"), "--format", "json",
                 "-o", str(self.folder / "run.jsonl")] + (["--resume"] if resume else []) + selection
        done = subprocess.run(words, cwd=p.root, env={**os.environ, **p.env}, capture_output=True, text=True)
        if resume and done.returncode == 2 and "cannot resume" in done.stderr:
            return self.build(selection, False)
        return done, json.loads(done.stdout)["cells"] if done.returncode < 2 else []

    def round(self) -> tuple[int, list[str]]:
        """Returns how many cells it compared, and what was wrong."""
        p = self.project
        p.flags, p.env = [], {}
        for name, switch in p.switches.items():
            switch(self.on[name])
        resume = self.rng.random() < 0.4
        if self.kind == "database":
            words = [p.nvcc] + p.fixed + p.flags + [self.entry.replace("@", str(p.root))] + ([] if "-cubin" in p.flags else ["-c"])
            p.write("db.json", json.dumps([{"directory": str(p.root), "file": "src/main.cu",
                                            "command": shlex.join(words + ["-o", "main.o"])}]))
            done, cells = self.build(["-p", "db.json"], resume)
            seen = {cell["outcome"] for cell in cells}
            right = seen == {"built"} if self.passes(words) else bool(seen - {"built"})
            faults = [] if right else [f"{shlex.join(words)} passes: {self.passes(words)}; seen {seen}"]
        else:
            done, cells = self.build(["src/main.cu"] + p.others + (["--link"] if p.link else []) + [
                "--toolkit", p.nvcc, "--arch", " ".join(self.targets), "--"] + p.fixed + p.flags, resume)
            faults = [f"{cell['target']} is {cell['outcome']}, not {self.allowed(cell['target'])}"
                      for cell in cells if cell["outcome"] not in self.allowed(cell["target"])]
            faults += [f"{len(cells)} cells"] if len(cells) != len(self.targets) else []
        faults += [f"{cell['target']} names {old}" for cell in cells for old in self.left
                   if cell.get("stage") != "link" and f"{old}/" in json.dumps(cell)]
        if done.returncode != any(cell["outcome"] != "built" for cell in cells):
            faults.append(f"status {done.returncode}: {done.stderr.strip()[-300:]}")
        state = " ".join(name for name, on in self.on.items() if on) or "nothing"
        state += f" broken, after {len(self.left)} moves{', resumed' if resume else ''}"
        return len(cells), [f"with {state}: {fault}" for fault in faults]

    def change(self) -> None:
        chance = self.rng.random()
        if chance < 0.35:
            self.left.append(self.project.folder)
            self.project.move(self.folder / f"at{len(self.left)}{'x' * self.rng.randrange(4)}")
        if chance > 0.25:
            self.flip()

    def flip(self) -> None:
        broken = [name for name, on in self.on.items() if on]
        name = self.rng.choice(broken if broken and self.rng.random() < 0.7 else list(self.on))
        self.on[name] = not self.on[name]


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cells", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=16)
    parser.add_argument("archproof")
    parser.add_argument("nvccs", nargs="+")
    options = parser.parse_args()
    count = cells = commands = failed = moves = 0
    while cells < options.cells:
        seed = options.seed + count
        faults: list[str] = []
        with tempfile.TemporaryDirectory() as folder:
            scenario = Scenario(seed, Path(folder).resolve(), options.archproof, options.nvccs)
            for number in range(options.rounds):
                if number:
                    scenario.change()
                compared, wrong = scenario.round()
                cells += max(compared, 1)
                faults += wrong
        count, commands, failed = count + 1, commands + len(scenario.known), failed + bool(faults)
        moves += len(scenario.left)
        print(f"{'not ' if faults else ''}ok {count} - seed {seed}: {scenario.kind} with {', '.join(scenario.on)}")
        for fault in dict.fromkeys(faults):
            print(f"# {fault}".replace("\n", "\n# "))
        print(f"# {cells} cells against {commands} plain commands so far, with {moves} moves", flush=True)
    print(f"1..{count}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
