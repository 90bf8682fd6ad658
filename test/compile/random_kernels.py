"""Compiles and runs seeded random kernels, and compares their results with a model in Python.

A seed makes one module, for a random target. Of every five, two have kernels that compute, with
arithmetic, vectors, affine maps and control flow. Two have accesses that may merge, and one copies
between chains of views.
A failure names its seed and kernel. To run that one alone, and keep it as FOLDER/module.mlir:

    random_kernels.py --seed SEED --kernel NUMBER --keep FOLDER
"""

import argparse
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "table"))
sys.path.insert(0, str(Path(__file__).parent / "randomized"))

import computing
import copying
import widening
from packing import Trial
from running import RICH, Target, failures

KERNELS_PER_MODULE = 25
WIDENING = [("DotProduct", "DotProductInput4x8BitPacked"), ("PhysicalStorageBufferAddresses",)]
VERSIONS = ["1.0", "1.3", "1.4", "1.5", "1.6"]


def check_module(cli, seed):
    """Returns a message for each kernel that is wrong."""
    r = random.Random(seed)
    share, version = r.choice([0, 0, 0.5, 0.5, 1]), r.choice(VERSIONS)
    # Only with this mode must a driver keep NaNs and signed zeros, so bare targets often have it.
    shares = dict.fromkeys(RICH, share) | {"SignedZeroInfNanPreserve": 0.6}
    target = Target("random", version, tuple(c for c in RICH if r.random() < shares[c]))
    numbers = range(KERNELS_PER_MODULE) if cli.kernel is None else [cli.kernel]
    dice = {str(number): random.Random(f"{seed}.{number}") for number in numbers}
    with tempfile.TemporaryDirectory() as scratch:
        work = cli.keep or scratch
        if seed % 5 == 4:
            wrong = copying.failures(target, dice, work)
        elif seed % 5 > 1:
            extra = [it for it in WIDENING if version >= "1.5" and r.random() < 0.6]
            target = replace(target, capabilities=sum(extra, target.capabilities))
            wrong = widening.failures(target, dice, work)
        else:
            rows = [computing.random_row(r, name, target.capabilities) for name, r in dice.items()]
            groups = [[Trial(row)] for row in rows]
            found = failures(target, groups, work)
            wrong = [(trial.row.name, reason) for trial, reason in found]
    return [f"--seed {seed} --kernel {name}: {reason}" for name, reason in wrong]


def main():
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("--count", type=int, default=400, help="of kernels")
    parser.add_argument("--seed", type=int, default=0, help="of the first module")
    parser.add_argument("--jobs", type=int, default=1, help="modules to run at once")
    parser.add_argument("--kernel", type=int, help="run only this kernel of the first module")
    parser.add_argument("--keep", type=Path, help="with --kernel, a folder for its files")
    cli = parser.parse_args()
    if cli.keep:
        if cli.kernel is None:
            parser.error("--keep needs --kernel")
        cli.keep.mkdir(parents=True, exist_ok=True)
    modules = -(-cli.count // KERNELS_PER_MODULE) if cli.kernel is None else 1
    wrong = 0
    with ProcessPoolExecutor(cli.jobs) as pool:
        for messages in pool.map(partial(check_module, cli), range(cli.seed, cli.seed + modules)):
            wrong += len(messages)
            for message in messages:
                print(message, flush=True)
    print(
        f"{wrong} of {modules * KERNELS_PER_MODULE if cli.kernel is None else 1} kernels are wrong"
    )
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
