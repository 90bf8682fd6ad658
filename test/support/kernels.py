"""Compiles kernels with `spirvane compile`, validates them, and runs them on Vulkan.

    kernels.py FOLDER [PATTERN] [--validate]

Each NAME.mlir there, whose name the regular expression matches, must give the values in NAME.json,
at -O0 too. There, `groups` is the dispatch size, and `sizes` the words of run-time shape. Each of
`arguments` has a `kind`, a `type`, its `data` and perhaps what to `expect` afterwards. With a
`tolerance` t, a float may be off by t * (1 + |expected|). Without one it is exact, and -0 is not 0.
NaN equals NaN. `options` is a list of further arguments for `spirvane compile`.

A kernel runs on a device that has only what its reflection asks for. With --validate it also runs
under Khronos's validation layer, which tells if that is too little.
"""

import argparse
import json
import math
import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from vulkan_jobs import attempt, run

__all__ = ["build", "job", "run"]

LETTERS = {"float16": "e", "float32": "f", "float64": "d", "int8": "b", "uint8": "B", "int16": "h"}
LETTERS |= {"uint16": "H", "int32": "i", "uint32": "I", "int64": "q", "uint64": "Q"}


def encode(argument, key):
    return struct.pack(f"<{len(argument[key])}{LETTERS[argument['type']]}", *argument[key])


def decode(argument, content):
    return [value for (value,) in struct.iter_unpack(f"<{LETTERS[argument['type']]}", content)]


def compile_once(source, binary, *options):
    command = ["spirvane", "compile", source, "-o", binary, "--reflect", "-", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise ValueError(done.stderr or f"spirvane ended with status {done.returncode}")
    return json.loads(done.stdout)


def build(source, binary, *options, unoptimized=None):
    """Gives the reflection, or raises with what went wrong. It must be the same at -O0, whose
    binary goes to `unoptimized`.

    Each entry point gains a `device`: the job's words that ask for what the module needs.
    """
    reflection = compile_once(source, binary, *options)
    plain = compile_once(source, unoptimized or os.devnull, *options, "-O0")
    if differing := [key for key in reflection if reflection[key] != plain[key]]:
        raise ValueError(f"at -O0 the reflection has other {', '.join(differing)}")
    for path in filter(None, [binary, unoptimized]):
        command = ["spirv-val", "--target-env", f"vulkan{reflection['vulkan_version']}", path]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise ValueError(done.stdout + done.stderr)
    extensions = reflection["instance_extensions"] + reflection["device_extensions"]
    device = [f"vulkan:{reflection['vulkan_version']}:"]
    device += [f"extension:{name}:" for name in extensions]
    device += [f"feature:{name}:" for name in reflection["device_features"]]
    for entry in reflection["entry_points"]:
        entry["device"] = device
    return reflection


def answered(entry):
    """The arguments whose bytes the answer to a job has, in its order."""
    addresses = entry["push_constants"].get("addresses", [])
    return [place["argument"] for place in entry["bindings"] + addresses]


def job(binary, entry, groups, buffers, shape):
    """A line for vulkan-run. Every argument goes where the reflection says."""
    layout = entry["push_constants"]
    push = bytearray(layout["size"])
    for place in layout["arguments"]:
        data = buffers[place["argument"]]
        push[place["offset"] : place["offset"] + len(data)] = data
    for place, word in zip(layout["shape"], shape, strict=False):
        struct.pack_into("<i", push, place["offset"], word)
    words = [str(binary), entry["name"], *map(str, groups), *entry.get("device", [])]
    for place in entry["bindings"]:
        words.append(f"{place['kind']}:{place['binding']}:{buffers[place['argument']].hex()}")
    for place in layout.get("addresses", []):
        words.append(f"address:{place['offset']}:{buffers[place['argument']].hex()}")
    if entry.get("subgroup_size"):
        words.append(f"subgroup:{entry['subgroup_size']}:")
    return " ".join([*words, f"push:0:{push.hex()}"])


def agrees(got, wanted, tolerance):
    if isinstance(wanted, int):
        return got == wanted
    if math.isnan(wanted):
        return math.isnan(got)
    if tolerance and math.isfinite(wanted):
        return abs(got - wanted) <= tolerance * (1 + abs(wanted))
    return got == wanted and math.copysign(1, got) == math.copysign(1, wanted)


def mismatches(case, entry, results):
    """A line for each argument that is not as the case expects."""
    for number, result in zip(answered(entry), results, strict=True):
        argument = case["arguments"][number]
        key = "expect" if "expect" in argument else "data"
        tolerance = case.get("tolerance") if key == "expect" else None
        pairs = zip(decode(argument, result), decode(argument, encode(argument, key)), strict=True)
        wrong = [
            f"[{index}] is {got}, not {wanted}"
            for index, (got, wanted) in enumerate(pairs)
            if not agrees(got, wanted, tolerance)
        ]
        if wrong:
            yield f"argument {number} has {len(wrong)} wrong: {'; '.join(wrong[:6])}"


def main(cli, work):
    sources = sorted(Path(cli.folder).glob("*.mlir"))
    sources = [source for source in sources if re.search(cli.pattern, source.stem)]
    failures, built, jobs = {}, [], []
    for source in sources:
        case = json.loads(source.with_suffix(".json").read_text())
        binaries = [Path(work, f"{source.stem}.O{level}.spv") for level in (2, 0)]
        try:
            options = case.get("options", [])
            entries = build(source, binaries[0], *options, unoptimized=binaries[1])["entry_points"]
        except ValueError as error:
            failures[source] = error
            continue
        entry = next((entry for entry in entries if entry["name"] == "main"), entries[0])
        buffers = [encode(argument, "data") for argument in case["arguments"]]
        for binary in binaries[: 1 if cli.validate else 2]:
            jobs.append(job(binary, entry, case["groups"], buffers, case["sizes"]))
            built.append((source, case, entry, binary))
    answers = attempt(jobs, validate=cli.validate)
    for (source, case, entry, binary), answer in zip(built, answers, strict=True):
        fault = answer if isinstance(answer, str) else "\n".join(mismatches(case, entry, answer))
        if fault:
            failures[source] = f"{binary.name}: {fault}"
    for source, fault in sorted(failures.items()):
        print(f"{source.name}: {fault}")
    print(f"{len(sources) - len(failures)} of {len(sources)} kernels are right")
    return bool(failures or not sources)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder")
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--validate", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(parser.parse_args(), scratch))
