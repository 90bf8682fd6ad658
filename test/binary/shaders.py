"""What glslang and spirv-opt emit survives reading and writing, validates, and computes the same.

The shaders are those in Inputs/glsl, and seeded random ones that are full of early exits.
"""

import argparse
import random
import re
import struct
import subprocess
import tempfile
from pathlib import Path

from random_flow import random_shader

TARGETS = ["vulkan1.0", "vulkan1.1", "vulkan1.3"]
# The last keeps early returns, which -O merges, and puts phis on them.
OPTIMIZATIONS = [
    [],
    ["-O"],
    ["--ssa-rewrite", "--eliminate-dead-code-aggressive", "--merge-blocks"],
]
BUFFER_WORDS = 256


def output_of(*command, data=None):
    return subprocess.run(command, input=data, check=True, stdout=subprocess.PIPE).stdout


def rewritten(binary, target):
    """The binary after two trips through the dialect: the second reads what we wrote."""
    text = output_of("mlir-translate", "--deserialize-spirv", data=binary)
    printed = output_of("mlir-translate", "--no-implicit-module", "--serialize-spirv", data=text)
    trips = [binary]
    for _ in range(2):
        translations = ["--deserialize-spirv", "--serialize-spirv"]
        trips.append(output_of("mlir-translate", *translations, data=trips[-1]))
        output_of("spirv-val", "--target-env", target, "-", data=trips[-1])
    assert printed == trips[1], "printing the IR loses something"
    return trips[2]


def specialized(binary, constants):
    """With other defaults, which leaves the specializing to the driver."""
    setting = f"--set-spec-const-default-value={constants}"
    return output_of("spirv-opt", setting, "-", "-o", "-", data=binary)


def array_lengths(binary):
    """Once the constants are fixed. An array that is too long would still give the right values."""
    fixing = ["--freeze-spec-const", "--fold-spec-const-op-composite"]
    fixed = output_of("spirv-opt", *fixing, "-", "-o", "-", data=binary)
    assembly = output_of("spirv-dis", "--raw-id", "-", data=fixed).decode()
    numbers = dict(re.findall(r"(%\d+) = OpConstant %\d+ (\d+)", assembly))
    return {numbers.get(it) for it in re.findall(r"OpTypeArray %\d+ (%\d+)", assembly)}


def has_instruction(binary, instruction):
    return instruction in output_of("spirv-dis", "-", data=binary).decode().split()


def check_refused(binary, instruction):
    command = ["mlir-translate", "--deserialize-spirv"]
    error = subprocess.run(command, input=binary, capture_output=True, check=False).stderr.decode()
    assert re.search(rf"{instruction} at word \d+: MLIR's spirv dialect has no ", error), error


def binaries(path, target):
    compiled = path.with_suffix(".spv")
    output_of("glslangValidator", "--quiet", "--target-env", target, path, "-o", compiled)
    for flags in OPTIMIZATIONS:
        yield output_of("spirv-opt", f"--target-env={target}", *flags, compiled, "-o", "-")


def check_values(source, before, after, folder):
    """Runs both on the same small numbers, which are fair as floats too."""
    rng = random.Random(1)
    data = struct.pack(f"<{BUFFER_WORDS}i", *(rng.randrange(9) for _ in range(BUFFER_WORDS))).hex()
    buffers = [f"storage:{binding}:{data}" for binding in re.findall(r"binding = (\d)", source)]
    if "push_constant" in source:
        floats = struct.pack(f"<{BUFFER_WORDS}f", *range(BUFFER_WORDS)).hex()
        buffers = [buffer.replace(data, floats) for buffer in buffers] + ["push:0:00004040"]
    jobs = []
    for number, binary in enumerate([*before, *after]):
        (folder / f"{number}.spv").write_bytes(binary)
        jobs.append(f"{folder}/{number}.spv main 1 1 1 {' '.join(buffers)}")
    answers = output_of("vulkan-run", data="\n".join(jobs).encode()).decode().splitlines()
    assert answers[: len(before)] == answers[len(before) :], "the values differ"
    assert answers[0].split() != [it.split(":")[2] for it in buffers if "storage" in it]
    return answers


def check(name, source, targets, folder):
    path = folder / name
    path.write_text(source)
    refused = re.match(r"// The dialect lacks (\w+)(, where glslang emits it)?\.\n", source)
    before, after = [], []
    for target in re.findall(r"// Only for (vulkan1\.\d)", source) or targets:
        for binary in binaries(path, target):
            if refused and (not refused[2] or has_instruction(binary, refused[1])):
                check_refused(binary, refused[1])
            else:
                before.append(binary)
                after.append(rewritten(binary, target))
    if before and name.endswith(".comp") and "image2D" not in source:
        answers = check_values(source, before, after, folder)
        if constants := re.match(r"// Also run with the constants (.*)\.\n", source):
            both = [[specialized(it, constants[1]) for it in side] for side in (before, after)]
            assert array_lengths(both[0][0]) == array_lengths(both[1][0]), "the lengths differ"
            assert check_values(source, *both, folder) != answers, "the constants change nothing"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, help="random shaders, in place of those in Inputs")
    cli = parser.parse_args()
    if cli.count:
        seeds = range(cli.seed, cli.seed + cli.count)
        cases = (
            (f"seed{n}.comp", random_shader(random.Random(n)), [TARGETS[n % 3]]) for n in seeds
        )
    else:
        paths = sorted(Path(__file__).parent.glob("Inputs/glsl/*"))
        cases = ((path.name, path.read_text(), TARGETS) for path in paths)
    with tempfile.TemporaryDirectory() as folder:
        for name, source, targets in cases:
            print(name, flush=True)
            check(name, source, targets, Path(folder))


main()
