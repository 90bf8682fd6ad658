"""Runs vector ops of random shapes, maps and masks, and compares with a model in Python.

run.py --seed 7 --rounds 10 --op 'transfer|contract' --type f16 --keep /tmp/failed
"""

import argparse
import random
import re
import struct
import sys
import tempfile
from pathlib import Path

sys.path += [str(Path(__file__).parents[1] / "table"), str(Path(__file__).parents[2] / "support")]

import kernels
import memory_ops
import value_ops
from formats import BF16, F16, F32, F64, I1, I8, I32, I64, INDEX, Integer
from kernel import Kernel

LANES = {
    "vulkan1.1": [F32, I32, INDEX, I1, Integer("i4", 4), I8, I64, F16, BF16],
    "vulkan1.2+int8+int64+float16+float64+storage8+storage16": [I8, I64, F16, F64],
}
#: The driver's time grows faster than a kernel does.
CASES_PER_KERNEL = 7
ABI = "spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>"


def kernels_for(lane, seed, cases):
    generator = random.Random(f"{seed} {lane}")
    # MLIR's contractions take no index.
    cases = [case for case in cases if (lane, case) != (INDEX, value_ops.contract)]
    generator.shuffle(cases)
    for start in range(0, len(cases), CASES_PER_KERNEL):
        k = Kernel(f"{lane}_{start}", lane, generator)
        for case in cases[start : start + CASES_PER_KERNEL]:
            case(k)
        k.finish()
        yield k


def module(batch):
    lines = ["gpu.module @m {"]
    for k in batch:
        lines += [f"gpu.func @{k.name}({k.parameters}) kernel attributes {{{ABI}}} {{"]
        lines += [*k.lines, "gpu.return }"]
    return "\n".join([*lines, "}"])


def failures(batch, target, source):
    binary = source.with_suffix(".spv")
    source.write_text(module(batch))
    try:
        reflection = kernels.build(source, binary, "--target", target)
    except ValueError as error:
        return [str(error)]
    entries = {entry["name"]: entry for entry in reflection["entry_points"]}
    jobs = [
        kernels.job(binary, entries[k.name], [1, 1, 1], k.buffers(), [len(k.inputs), len(k.wanted)])
        for k in batch
    ]
    return [
        f"{source.name}, @{k.name}: {mismatch}"
        for k, (_, out, _) in zip(batch, kernels.run(jobs), strict=True)
        for mismatch in k.mismatches(struct.unpack(f"<{len(k.wanted)}I", out))
    ]


def main(scratch):
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=1, help="each has the next seed")
    parser.add_argument("--op", default="", help="a regex to find in a case's name")
    parser.add_argument("--type", default=".*", help="a regex for the type of the lanes")
    parser.add_argument("--keep", type=Path, default=scratch, help="a folder for the modules")
    cli = parser.parse_args()
    cli.keep.mkdir(parents=True, exist_ok=True)
    cases = [c for c in value_ops.CASES + memory_ops.CASES if re.search(cli.op, c.__name__)]
    tried, failed = 0, 0
    for seed in range(cli.seed, cli.seed + cli.rounds):
        for number, (target, lanes) in enumerate(LANES.items()):
            lanes = [lane for lane in lanes if re.fullmatch(cli.type, lane.name)]
            batch = [k for lane in lanes for k in kernels_for(lane, f"{seed} {target}", cases)]
            tried += len(lanes) * len(cases)
            for failure in batch and failures(batch, target, cli.keep / f"{seed}_{number}.mlir"):
                failed += 1
                print(failure, flush=True)
    print(f"{failed} failures in {tried} cases")
    return bool(failed or not tried)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
