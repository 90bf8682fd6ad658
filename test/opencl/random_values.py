"""Checks that seeded random programs give their source's values on PoCL once translated, and
again after a trip back to LLVM IR. Batches of them take turns at -O0 to -O3.

The reference is PoCL's own build of the source. A program whose values change when PoCL builds it
without optimising has no reference, and is named but not judged.
"""

import argparse
import random
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from opencl import Argument, Device, pocl
from random_programs import source
from translator import Failure, pipe, translate
from values import LATEST_IN_POCL

INVOCATIONS = 8
BATCH = 10


def check(seeds: range, level: int, device: Device) -> Iterator[str]:
    dice, text = random.Random(seeds.start), source(seeds, "all_programs")
    edges = [0, 1, 0xFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]
    words = [
        dice.choice([dice.choice(edges), dice.getrandbits(32)]) for _ in range(16 * INVOCATIONS)
    ]
    arguments = [Argument("in", data=struct.pack(f"{len(words)}I", *words))]
    arguments.append(Argument("out", data=bytes(8 * INVOCATIONS * len(seeds))))

    def hashes(code: str | bytes, options: str = "") -> list[int]:
        built = device.build(code, options)
        results = device.run(built, "all_programs", [(INVOCATIONS,), (1,)], arguments)
        return [it for (it,) in struct.iter_unpack("Q", results[1])]

    def differing(found: list[int]) -> set[int]:
        pairs = enumerate(zip(found, expected, strict=True))
        return {seeds[at % len(seeds)] for at, (a, b) in pairs if a != b}

    expected = hashes(text, "-w")
    clang = ["clang", "-target", "spir64", f"-O{level}", "-w", "-emit-llvm", "-c", "-x", "cl"]
    bitcode = pipe(text.encode(), *clang, "-", "-o", "-")
    for trip in ["forward", "round trip"]:
        binary = translate(bitcode, f"--spirv-max-version={LATEST_IN_POCL}")
        pipe(binary, "spirv-val", "-")
        wrong = differing(hashes(binary))
        if wrong and (unstable := differing(hashes(text, "-w -cl-opt-disable"))):
            print(f"seeds {unstable} have no reference")
            wrong -= unstable
        for seed in sorted(wrong):
            yield f"seed {seed} gives other values at -O{level}, {trip}"
        bitcode = translate(binary, "-r")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pocl", type=Path, required=True, help="PoCL's conda environment")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=4 * BATCH)
    options, faults = parser.parse_args(), 0
    end = options.seed + options.count
    with pocl(options.pocl) as device:
        for first in range(options.seed, end, BATCH):
            seeds, level = range(first, min(first + BATCH, end)), first // BATCH % 4
            try:
                found = list(check(seeds, level, device))
            except Failure as failure:
                found = [f"{seeds} at -O{level}: {failure}"]
            faults += len(found)
            print(*found or [f"{seeds} agree at -O{level}"], sep="\n", flush=True)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
