"""Runs the stock tool and spirvane in turn on each workload, and prints the ratios.

A pass's time is from --mlir-timing, with the verifier off between passes, and
on one thread unless the workload says otherwise. Other times are the whole
command's. Memory is the peak of the whole process. Each figure is a median.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import chart
import opencl
import shaders
from kernels import STOCK_PIPELINE, spirv_module
from measure import Sample, Tools, generate, median, run, run_pass

CONVERT = "convert-memref-to-spirv"
UPSTREAM_LAYOUT = "decorate-spirv-composite-type-layout"
GROWTH_SIZES = (100_000, 1_000_000)


# Times one run, given whether to run spirvane or the stock tool, and the input file.
Measure = Callable[[Tools, bool, Path], Sample]
# Writes an input of the given size to the given file.
Generate = Callable[[Tools, int, Path], None]
DISCARD = ["-o", os.devnull]


def mlir(*arguments: str) -> Generate:
    return lambda _, size, source: generate(arguments, size, source)


def one_pass(name: str, spirvane_name: str | None = None, *, threads: bool = False) -> Measure:
    def measure(tools: Tools, is_spirvane: bool, source: Path) -> Sample:
        pipeline = f"builtin.module({spirvane_name if is_spirvane and spirvane_name else name})"
        options = [] if threads else ["--mlir-disable-threading"]
        return run_pass(
            [*tools.opt(is_spirvane, pipeline, source), *options, *DISCARD], is_spirvane
        )

    return measure


def whole_opt(tools: Tools, is_spirvane: bool, source: Path) -> Sample:
    return run([*tools.opt(is_spirvane, f"builtin.module({CONVERT})", source), *DISCARD])[0]


def on_functions(tools: Tools, is_spirvane: bool, source: Path) -> Sample:
    """Times the pass on each function, with the verifier, whose time depends on the output."""
    pipeline = f"builtin.module(func.func({CONVERT}))"
    options = ["--mlir-disable-threading", "--mlir-timing", "--mlir-output-format=json"]
    whole, report = run([*tools.opt(is_spirvane, pipeline, source), *options, *DISCARD])
    (timer,) = (row for row in json.loads(report) if "func.func" in row["name"])
    return Sample(timer["wall"]["duration"], whole.megabytes)


def in_python(host: str) -> Measure:
    def measure(tools: Tools, is_spirvane: bool, source: Path) -> Sample:
        python = Path(tools.build).with_name("tools") / host / "bin/python"
        script = Path(__file__).with_name("python_pass.py")
        side = "spirvane" if is_spirvane else "stock"
        whole, report = run([str(python), str(script), side, CONVERT, str(source)])
        return Sample(float(report), whole.megabytes)

    return measure


def floor(tools: Tools, is_spirvane: bool, source: Path) -> Sample:
    """Times only the creating and erasing of as many ops as spirvane's pass does."""
    if not is_spirvane:
        return one_pass(CONVERT)(tools, is_spirvane, source)
    after = subprocess.check_output(
        tools.opt(True, f"builtin.module({CONVERT})", source), text=True
    )
    created = len(re.findall(r" (?:spirv\.[A-Z]|builtin\.unrealized)", after))
    erased = source.read_text().count(" memref.") - after.count(" memref.")
    command = [f"{tools.build}/examples/floor", str(created), str(erased)]
    return Sample(float(subprocess.check_output(command)), 0)


def writing(tools: Tools, is_spirvane: bool, source: Path, output: str = os.devnull) -> Sample:
    options = ["--no-implicit-module", "--serialize-spirv", str(source), "-o", output]
    return run([*tools.translate(is_spirvane), *options])[0]


def reading(tools: Tools, is_spirvane: bool, source: Path) -> Sample:
    binary = source.with_suffix(".spv")
    if not binary.exists():
        writing(tools, False, source, str(binary))
    return run([*tools.translate(is_spirvane), "--deserialize-spirv", str(binary), *DISCARD])[0]


def compiling(tools: Tools, is_spirvane: bool, source: Path) -> Sample:
    if is_spirvane:
        return run([f"{tools.build}/spirvane", "compile", str(source), *DISCARD])[0]
    lowered = source.with_suffix(".lowered")
    pipeline = STOCK_PIPELINE.format(flatten="")
    first = run([*tools.opt(False, pipeline, source), "-o", str(lowered)])[0]
    lowered.write_text(spirv_module(lowered.read_text()))
    second = writing(tools, False, lowered)
    return Sample(first.seconds + second.seconds, max(first.megabytes, second.megabytes))


def to_spirv(tools: Tools, is_spirvane: bool, source: Path, output: str = os.devnull) -> Sample:
    return run([*opencl.translator(tools, is_spirvane), str(source), "-o", output])[0]


def against_llc(tools: Tools, is_spirvane: bool, source: Path) -> Sample:
    llc = [f"{tools.llvm}/llc", "-O0", "-mtriple=spirv64", "-filetype=obj", str(source)]
    return to_spirv(tools, is_spirvane, source) if is_spirvane else run([*llc, *DISCARD])[0]


def to_llvm(tools: Tools, is_spirvane: bool, source: Path) -> Sample:
    binary = source.with_suffix(".spv")
    if not binary.exists():
        to_spirv(tools, False, source, str(binary))
    return run([*opencl.translator(tools, is_spirvane), "-r", str(binary), *DISCARD])[0]


def llc(tools: Tools, is_spirvane: bool, source: Path) -> Sample:
    program = [f"{tools.build}/spirvane", "llc"] if is_spirvane else [f"{tools.llvm}/llc"]
    return run([*program, "-O0", "-filetype=obj", str(source), *DISCARD])[0]


@dataclass(frozen=True)
class Workload:
    generate: Generate
    measure: Measure
    sizes: tuple[int, ...] = (100_000,)


WORKLOADS = {
    "memref": Workload(mlir("memref"), one_pass(CONVERT)),
    "memref-threads": Workload(mlir("memref"), one_pass(CONVERT, threads=True)),
    "memref-process": Workload(mlir("memref"), whole_opt),
    "memref-floor": Workload(mlir("memref"), floor),
    "memref-python": Workload(mlir("memref"), in_python("assertions-python")),
    "memref-python-19": Workload(mlir("memref"), in_python("mlir-python")),
    "memref-onefunc": Workload(mlir("memref-onefunc"), one_pass(CONVERT)),
    "allocs": Workload(mlir("allocs"), one_pass(CONVERT), (20_000,)),
    "allocs-nested": Workload(mlir("allocs"), on_functions, (40_000,)),
    "layout": Workload(mlir("layout"), one_pass(UPSTREAM_LAYOUT)),
    "layout-vulkan": Workload(
        mlir("layout"), one_pass(UPSTREAM_LAYOUT, "spirvane-decorate-layout")
    ),
    "mapping": Workload(
        mlir("memref", "--numeric-spaces"), one_pass("map-memref-spirv-storage-class")
    ),
    "kernels": Workload(mlir("kernels"), compiling, (40_000,)),
    "binary-write": Workload(mlir("binary"), writing, GROWTH_SIZES),
    "binary-read": Workload(mlir("binary"), reading, GROWTH_SIZES),
    "binary-onefunc-write": Workload(mlir("binary-onefunc"), writing, GROWTH_SIZES),
    "binary-onefunc-read": Workload(mlir("binary-onefunc"), reading, GROWTH_SIZES),
    "opencl-llc": Workload(opencl.generate, against_llc),
    "opencl-forward": Workload(opencl.generate, to_spirv),
    "opencl-reverse": Workload(opencl.generate, to_llvm),
    "vulkan-hlsl": Workload(shaders.from_hlsl, llc),
    "vulkan-plain": Workload(partial(shaders.plain, function_size=250), llc),
    "vulkan-onefunc": Workload(shaders.plain, llc),
}

#: The workloads that --chart runs unless others are named, each with its two lines of label.
HEADLINES = {
    "memref": ("convert-memref-to-spirv", "the pass alone"),
    "memref-process": ("mlir-opt with that pass", "the whole command, with parsing and printing"),
    "mapping": ("map-memref-spirv-storage-class", "the pass alone"),
    "layout": ("decorate-spirv-composite-type-layout", "the pass alone"),
    "kernels": ("spirvane compile", "against mlir-opt and mlir-translate"),
    "binary-write": ("spirvane translate, writing", "against mlir-translate"),
    "binary-read": ("spirvane translate, reading", "against mlir-translate"),
    "opencl-forward": ("spirvane llvm-spirv", "against Khronos's llvm-spirv 19"),
    "opencl-reverse": ("spirvane llvm-spirv -r", "against Khronos's llvm-spirv 19"),
    "vulkan-hlsl": ("spirvane llc", "against llc -O0"),
}


def in_turn(
    workload: Workload, sides: list[tuple[bool, int]], cli: argparse.Namespace
) -> list[Sample]:
    """Returns the median of each side: whether to run spirvane, and the size of the input."""
    tools = Tools(cli.llvm_tools, cli.build)
    with tempfile.TemporaryDirectory() as folder:
        sources = {size: Path(folder, f"{size}.input") for _, size in sides}
        for size, source in sources.items():
            workload.generate(tools, size, source)
        rounds = [
            [workload.measure(tools, is_spirvane, sources[size]) for is_spirvane, size in sides]
            for _ in range(cli.runs)
        ]
    return [median(list(samples)) for samples in zip(*rounds, strict=True)]


def columns(first: Sample, second: Sample, time_ratio: float) -> str:
    ratio = second.megabytes / first.megabytes if second.megabytes else 0
    memory = f"{first.megabytes:.0f} | {second.megabytes:.0f} | {ratio:.2f}" if ratio else "| |"
    return f"| {first.seconds:.3f} | {second.seconds:.3f} | {time_ratio:.2f}x | {memory} |"


def print_comparison(names: list[str], cli: argparse.Namespace) -> None:
    """Prints a row for each workload and size, and draws the chart if one is asked for."""
    print("| Workload | Ops | Stock, s | Spirvane, s | Faster ", end="")
    print("| Stock, MB | Spirvane, MB | Memory |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    bars = []
    for name in names:
        sizes = (cli.size,) if cli.size else WORKLOADS[name].sizes
        # The chart has one bar for each workload.
        for size in sizes[:1] if cli.chart else sizes:
            stock, spirvane = in_turn(WORKLOADS[name], [(False, size), (True, size)], cli)
            ratio = stock.seconds / max(spirvane.seconds, 1e-4)
            print(f"| {name} | {size:,} {columns(stock, spirvane, ratio)}", flush=True)
            title, detail = HEADLINES.get(name, (name, f"{size:,} ops"))
            bars.append(chart.Bar(title, detail, ratio))
    if cli.chart:
        cli.chart.write_text(chart.draw(bars), encoding="utf-8")


def print_growth(names: list[str], cli: argparse.Namespace) -> None:
    print("| Workload | 100,000, s | 1,000,000, s | Time | 100,000, MB | 1,000,000, MB | Memory |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in names:
        small, large = in_turn(WORKLOADS[name], [(True, size) for size in GROWTH_SIZES], cli)
        print(f"| {name} {columns(small, large, large.seconds / small.seconds)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of: {', '.join(WORKLOADS)}")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--size", type=int, help="ops in each input, in place of its usual size")
    choice.add_argument("--growth", action="store_true", help="time spirvane alone, at two sizes")
    parser.add_argument(
        "--chart",
        type=Path,
        metavar="FILE.svg",
        help="also draw the ratios; unless workloads are named, only the headline ones run",
    )
    parser.add_argument("--runs", type=int, default=5, help="runs of each tool (default 5)")
    parser.add_argument("--llvm-tools", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--build", required=True, help=argparse.SUPPRESS)
    cli = parser.parse_args()
    if unknown := set(cli.workloads) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if cli.runs < 1:
        parser.error("--runs must be at least 1")
    if cli.chart and cli.growth:
        parser.error("--chart draws a comparison, so it cannot go with --growth")
    if cli.chart and (cli.chart.is_dir() or not cli.chart.parent.is_dir()):
        parser.error(f"--chart needs a file in a folder that exists, and {cli.chart} is not one")
    names = cli.workloads or list(HEADLINES if cli.chart else WORKLOADS)
    (print_growth if cli.growth else print_comparison)(names, cli)


if __name__ == "__main__":
    main()
