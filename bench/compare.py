"""Runs stock mlir-opt and the plugin in turn on each workload, and prints the ratios.

Pass time is from --mlir-timing, on one thread with the verifier off between
passes. Memory is the peak of the whole process. Each figure is a median.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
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


@dataclass(frozen=True)
class Sample:
    seconds: float
    megabytes: float


def measure(command: list[str], pass_name: str, source: Path, is_ours: bool) -> Sample:
    options = ["--mlir-disable-threading", "--verify-each=false", "-o", os.devnull]
    options += ["--mlir-timing", "--mlir-output-format=json", str(source)]
    options.append(f"--pass-pipeline=builtin.module({pass_name})")
    with subprocess.Popen(command + options, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        report = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command + options)} failed:\n{report}")
    overhead = {"Parser", "Output", "Rest", "Total"}
    (timer,) = (row for row in json.loads(report) if row["name"] not in overhead)
    if timer["name"].startswith("Spirvane") != is_ours:
        sys.exit(f"{' '.join(command)} ran the wrong pass, {timer['name']}")
    return Sample(timer["wall"]["duration"], usage.ru_maxrss / 1024)


def median(samples: list[Sample]) -> Sample:
    return Sample(
        statistics.median(sample.seconds for sample in samples),
        statistics.median(sample.megabytes for sample in samples),
    )


def compare(name: str, cli: argparse.Namespace, source: Path) -> str:
    workload = WORKLOADS[name]
    size = cli.size or workload.size
    with source.open("w") as file:
        generate = [sys.executable, str(GENERATOR), *workload.generator_arguments, str(size)]
        subprocess.run(generate, stdout=file, check=True)

    with_plugin = [cli.mlir_opt, f"--load-pass-plugin={cli.plugin}"]
    our_pass = workload.our_pass_name or workload.pass_name
    stock_runs, our_runs = [], []
    for _ in range(cli.runs):
        stock_runs.append(measure([cli.mlir_opt], workload.pass_name, source, is_ours=False))
        our_runs.append(measure(with_plugin, our_pass, source, is_ours=True))
    stock, ours = median(stock_runs), median(our_runs)
    speedup = f"{stock.seconds / ours.seconds:.1f}x" if ours.seconds else "-"
    return (
        f"| {name} | {size:,} | {stock.seconds:.3f} | {ours.seconds:.3f} | {speedup} "
        f"| {stock.megabytes:.0f} | {ours.megabytes:.0f} | {ours.megabytes / stock.megabytes:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of: {', '.join(WORKLOADS)}")
    parser.add_argument("--size", type=int, help="ops in each input, in place of its usual size")
    parser.add_argument("--runs", type=int, default=5, help="runs of each tool (default 5)")
    parser.add_argument("--mlir-opt", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--plugin", required=True, help=argparse.SUPPRESS)
    cli = parser.parse_args()
    if unknown := set(cli.workloads) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if cli.runs < 1:
        parser.error("--runs must be at least 1")

    print("| Workload | Ops | Stock, s | Ours, s | Faster | Stock, MB | Ours, MB | Memory |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in cli.workloads or WORKLOADS:
            print(compare(name, cli, Path(folder, "input.mlir")), flush=True)


if __name__ == "__main__":
    main()
