"""Times whole programs beside IREE, on the first Vulkan device.

    programs.py PROGRAM...

Each program has its arguments in a `.npz` of its name. One that IREE does not take is left out.
`scripts/test-models --bench` installs what this needs. The driver's cache of shaders is off.

The first result is timed over whole processes, from the source. Spirvane's process is
`spirvane run`, or for bytecode a Python that has torch-mlir's bindings. A run is the median
of five more calls.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import spirvane
from torch_mlir import ir, passmanager
from torch_mlir.dialects import torch

TOOLS = Path(sys.executable).parent


def load(source: Path) -> spirvane.Program:
    with ir.Context() as context, ir.Location.unknown():
        torch.register_dialect(context)
        # Only a pass that needs `tm_tensor` can load it.
        passes = "builtin.module(func.func(convert-torch-to-tmtensor))"
        passmanager.PassManager.parse(passes).run(ir.Module.create().operation)
        return spirvane.load(ir.Module.parse(source.read_bytes()))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*words: str | Path) -> str:
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def with_spirvane(source: Path, inputs: list[Path]) -> tuple[float, float]:
    is_text = source.suffix == ".mlir"
    words = ["spirvane", "run", str(source), "-o", os.devnull, "--input"]
    words = words if is_text else [sys.executable, __file__, "--once", str(source)]
    first = seconds(lambda: command(*words, *inputs))
    program = load(source)
    arrays = [program.device.array(np.load(path)) for path in inputs]

    def call() -> None:
        program.main(*arrays)
        program.device.finish()

    return first, statistics.median([seconds(call) for _ in range(6)][1:])


def iree(source: Path, inputs: list[Path], work: Path) -> tuple[float, float]:
    module = work / "module.vmfb"
    options = ["--iree-hal-target-device=vulkan", "--iree-input-demote-f64-to-f32", "-o"]
    first = seconds(lambda: command(TOOLS / "iree-compile", source, *options, module))
    run = ["--device=vulkan", f"--module={module}", "--function=main"]
    run += [f"--input=@{path}" for path in inputs]
    first += seconds(lambda: command(TOOLS / "iree-run-module", *run))
    timing = ["--benchmark_format=json", "--benchmark_repetitions=6", "--benchmark_min_time=1x"]
    report = json.loads(command(TOOLS / "iree-benchmark-module", *run, *timing))
    return first, statistics.median(it["real_time"] for it in report["benchmarks"][1:6]) / 1e3


if sys.argv[1] == "--once":
    load(Path(sys.argv[2])).main(*map(np.load, sys.argv[3:]))
    sys.exit()
os.environ |= {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}
print("| Program | First result, s | IREE's, s | Faster | Run, ms | IREE's, ms |")
print("|---|--:|--:|--:|--:|--:|")
ratios = []
for source in map(Path, sys.argv[1:]):
    with tempfile.TemporaryDirectory() as folder:
        arrays = np.load(source.with_suffix(".npz"))
        inputs = [Path(folder, f"{name}.npy") for name in sorted(arrays) if name.startswith("in")]
        for path in inputs:
            np.save(path, arrays[path.stem])
        try:
            their_first, their_run = iree(source, inputs, Path(folder))
        except subprocess.CalledProcessError as error:
            print(f"{source.stem}: {Path(error.cmd[0]).name} fails", file=sys.stderr)
            continue
        first, run = with_spirvane(source, inputs)
    ratios.append(their_first / first)
    figures = f"{first:.2f} | {their_first:.2f} | {ratios[-1]:.1f}x"
    print(f"| {source.stem} | {figures} | {run * 1e3:,.2f} | {their_run * 1e3:,.2f} |", flush=True)
print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.1f}x | | |")
