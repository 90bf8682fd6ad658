"""Runs stock MLIR and spirvane in turn on each workload, and prints the ratios.

A pass's time is from --mlir-timing, on one thread with the verifier off between
passes. A translation's is the whole command's. Memory is the peak of the whole
process. Each figure is a median.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

GENERATOR = Path(__file__).with_name("gen_mlir.py")
UPSTREAM_LAYOUT = "decorate-spirv-composite-type-layout"


@dataclass(frozen=True)
class Workload:
    generator_arguments: tuple[str, ...]
    size: int
    pass_name: str
    # Where ours has another name.
    our_pass_name: str | None = None


WORKLOADS = {
    "memref": Workload(("memref",), 100_000, "convert-memref-to-spirv"),
    "memref-onefunc": Workload(("memref-onefunc",), 100_000, "convert-memref-to-spirv"),
    "allocs": Workload(("allocs",), 20_000, "convert-memref-to-spirv"),
    "layout": Workload(("layout",), 100_000, UPSTREAM_LAYOUT),
    "layout-vulkan": Workload(("layout",), 100_000, UPSTREAM_LAYOUT, "spirvane-decorate-layout"),
    "mapping": Workload(("memref", "--numeric-spaces"), 100_000, "map-memref-spirv-storage-class"),
}

TRANSLATIONS = ["binary", "binary-onefunc"]
TRANSLATION_SIZES = [100_000, 1_000_000]


@dataclass(frozen=True)
class Sample:
    seconds: float
    megabytes: float


def run(command: list[str]) -> tuple[Sample, str]:
    """The whole process's cost, and its standard error."""
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        report = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed:\n{report}")
    return Sample(time.perf_counter() - start, usage.ru_maxrss / 1024), report


def run_pass(command: list[str], pass_name: str, source: Path, is_ours: bool) -> Sample:
    options = ["--mlir-disable-threading", "--verify-each=false", "-o", os.devnull]
    options += ["--mlir-timing", "--mlir-output-format=json", str(source)]
    whole, report = run([*command, *options, f"--pass-pipeline=builtin.module({pass_name})"])
    overhead = {"Parser", "Output", "Rest", "Total"}
    (timer,) = (row for row in json.loads(report) if row["name"] not in overhead)
    if timer["name"].startswith("Spirvane") != is_ours:
        sys.exit(f"{' '.join(command)} ran the wrong pass, {timer['name']}")
    return Sample(timer["wall"]["duration"], whole.megabytes)


def median(samples: list[Sample]) -> Sample:
    return Sample(
        statistics.median(sample.seconds for sample in samples),
        statistics.median(sample.megabytes for sample in samples),
    )


def generate(arguments: tuple[str, ...], size: int, source: Path) -> None:
    with source.open("w") as file:
        subprocess.run([sys.executable, GENERATOR, *arguments, str(size)], stdout=file, check=True)


def compare_pass(name: str, cli: argparse.Namespace, source: Path) -> Iterator[str]:
    workload = WORKLOADS[name]
    size = cli.size or workload.size
    generate(workload.generator_arguments, size, source)
    stock = [f"{cli.llvm_tools}/mlir-opt"]
    ours = [*stock, f"--load-pass-plugin={cli.build}/libspirvane.so"]
    our_pass = workload.our_pass_name or workload.pass_name

    def measure(is_ours: bool) -> Sample:
        command, pass_name = (ours, our_pass) if is_ours else (stock, workload.pass_name)
        return run_pass(command, pass_name, source, is_ours)

    yield row(name, size, measure, cli.runs)


def compare_translations(name: str, cli: argparse.Namespace, source: Path) -> Iterator[str]:
    tools = {
        False: [f"{cli.llvm_tools}/mlir-translate"],
        True: [f"{cli.build}/spirvane", "translate"],
    }
    binary = str(source.with_suffix(".spv"))
    write = ["--no-implicit-module", "--serialize-spirv", str(source), "-o"]

    def measure_with(*arguments: str) -> Callable[[bool], Sample]:
        return lambda is_ours: run([*tools[is_ours], *arguments, os.devnull])[0]

    for size in [cli.size] if cli.size else TRANSLATION_SIZES:
        generate((name,), size, source)
        run([*tools[False], *write, binary])
        yield row(f"{name}, writing", size, measure_with(*write), cli.runs)
        read = measure_with("--deserialize-spirv", binary, "-o")
        yield row(f"{name}, reading", size, read, cli.runs)


def row(name: str, size: int, measure: Callable[[bool], Sample], runs: int) -> str:
    """`measure` takes whether to run ours."""
    pairs = [(measure(False), measure(True)) for _ in range(runs)]
    stock, ours = (median([pair[side] for pair in pairs]) for side in [0, 1])
    speedup = f"{stock.seconds / ours.seconds:.2f}x" if ours.seconds else "-"
    return (
        f"| {name} | {size:,} | {stock.seconds:.3f} | {ours.seconds:.3f} | {speedup} "
        f"| {stock.megabytes:.0f} | {ours.megabytes:.0f} | {ours.megabytes / stock.megabytes:.2f} |"
    )


def main() -> None:
    names = [*WORKLOADS, *TRANSLATIONS]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of: {', '.join(names)}")
    parser.add_argument("--size", type=int, help="ops in each input, in place of its usual size")
    parser.add_argument("--runs", type=int, default=5, help="runs of each tool (default 5)")
    parser.add_argument("--llvm-tools", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--build", required=True, help=argparse.SUPPRESS)
    cli = parser.parse_args()
    if unknown := set(cli.workloads) - set(names):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if cli.runs < 1:
        parser.error("--runs must be at least 1")

    print("| Workload | Ops | Stock, s | Ours, s | Faster | Stock, MB | Ours, MB | Memory |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in cli.workloads or names:
            compare = compare_pass if name in WORKLOADS else compare_translations
            for line in compare(name, cli, Path(folder, "input.mlir")):
                print(line, flush=True)


if __name__ == "__main__":
    main()
