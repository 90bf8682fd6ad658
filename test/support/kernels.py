"""Compiles kernels with `spirvane compile`, validates them, and runs them on Vulkan.

    kernels.py FOLDER    each NAME.mlir there must give the values in NAME.json

In the JSON, `groups` is the dispatch size, and `sizes` the words of run-time shape. Each of
`arguments` has a `kind`, a `type`, its `data` and perhaps what to `expect` afterwards.
"""

import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

LETTERS = {"float16": "e", "float32": "f", "float64": "d", "int8": "b", "uint8": "B", "int16": "h"}
LETTERS |= {"uint16": "H", "int32": "i", "uint32": "I", "int64": "q", "uint64": "Q"}


def encode(argument, key):
    return struct.pack(f"<{len(argument[key])}{LETTERS[argument['type']]}", *argument[key])


def decode(argument, content):
    return list(struct.iter_unpack(f"<{LETTERS[argument['type']]}", content))


def build(source, binary):
    """Gives the reflection, or raises with what went wrong."""
    command = ["spirvane", "compile", source, "-o", binary, "--reflect", "-"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise ValueError(done.stderr)
    reflection = json.loads(done.stdout)
    environment = f"vulkan{reflection['vulkan_version']}"
    done = subprocess.run(
        ["spirv-val", "--target-env", environment, binary], capture_output=True, text=True
    )
    if done.returncode:
        raise ValueError(done.stdout + done.stderr)
    return reflection


def job(binary, entry, groups, buffers, shape):
    """A line for vulkan-run. Every argument goes where the reflection says."""
    push = bytearray(entry["push_constants"]["size"])
    for place in entry["push_constants"]["arguments"]:
        data = buffers[place["argument"]]
        push[place["offset"] : place["offset"] + len(data)] = data
    for place, word in zip(entry["push_constants"]["shape"], shape, strict=False):
        struct.pack_into("<i", push, place["offset"], word)
    bound = [
        f"{b['kind']}:{b['binding']}:{buffers[b['argument']].hex()}" for b in entry["bindings"]
    ]
    return " ".join([str(binary), entry["name"], *map(str, groups), *bound, f"push:0:{push.hex()}"])


def run(jobs):
    """For each job, the bytes of its bindings afterwards."""
    answer = subprocess.check_output(
        ["vulkan-run"], input="".join(f"{j}\n" for j in jobs), text=True
    )
    return [[bytes.fromhex(content) for content in line.split(" ")] for line in answer.splitlines()]


def main(folder, work):
    sources, failures = sorted(Path(folder).glob("*.mlir")), 0
    for source in sources:
        case, binary = json.loads(source.with_suffix(".json").read_text()), Path(work, "kernel.spv")
        try:
            entry = next(e for e in build(source, binary)["entry_points"] if e["name"] == "main")
            buffers = [encode(argument, "data") for argument in case["arguments"]]
            (results,) = run([job(binary, entry, case["groups"], buffers, case["sizes"])])
            for binding, result in zip(entry["bindings"], results, strict=True):
                argument = case["arguments"][binding["binding"]]
                wanted = encode(argument, "expect" if "expect" in argument else "data")
                if decode(argument, result) != decode(argument, wanted):
                    raise ValueError(
                        f"binding {binding['binding']}:\n{result.hex()}\n{wanted.hex()}"
                    )
        except (ValueError, subprocess.CalledProcessError) as error:
            failures += 1
            print(f"{source.name}: {error}")
    print(f"{len(sources) - failures} of {len(sources)} kernels are right")
    return failures or not sources


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1], scratch))
