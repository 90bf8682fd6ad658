"""Runs a command, and returns the time and the memory that it took."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

GENERATOR = Path(__file__).with_name("gen_mlir.py")


@dataclass(frozen=True)
class Tools:
    llvm: str
    build: str

    def opt(self, is_spirvane: bool, pipeline: str, source: Path) -> list[str]:
        plugin = [f"--load-pass-plugin={self.build}/libspirvane.so"] if is_spirvane else []
        return [f"{self.llvm}/mlir-opt", *plugin, f"--pass-pipeline={pipeline}", str(source)]

    def translate(self, is_spirvane: bool) -> list[str]:
        spirvane = [f"{self.build}/spirvane", "translate"]
        return spirvane if is_spirvane else [f"{self.llvm}/mlir-translate"]


@dataclass(frozen=True)
class Sample:
    seconds: float
    megabytes: float


def generate(arguments: tuple[str, ...], size: int, source: Path) -> None:
    with source.open("w") as file:
        subprocess.run([sys.executable, GENERATOR, *arguments, str(size)], stdout=file, check=True)


def run(command: list[str]) -> tuple[Sample, str]:
    """Returns the whole process's cost, and its standard error."""
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        report = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed:\n{report}")
    return Sample(time.perf_counter() - start, usage.ru_maxrss / 1024), report


def run_pass(command: list[str], is_spirvane: bool) -> Sample:
    """Returns the time of the one pass that an mlir-opt command runs, and the process's memory."""
    # MLIR's verifier, which also runs on parsing and printing, is quadratic in a module's globals.
    unverified = ["--verify-each=false", "--mlir-print-assume-verified"]
    unverified.append("--mlir-very-unsafe-disable-verifier-on-parsing")
    whole, report = run([*command, *unverified, "--mlir-timing", "--mlir-output-format=json"])
    overhead = {"Parser", "Output", "Rest", "Total"}
    (timer,) = (row for row in json.loads(report) if row["name"] not in overhead)
    if timer["name"].startswith("Spirvane") != is_spirvane:
        sys.exit(f"{' '.join(command)} ran the wrong pass, {timer['name']}")
    return Sample(timer["wall"]["duration"], whole.megabytes)


def median(samples: list[Sample]) -> Sample:
    return Sample(
        statistics.median(sample.seconds for sample in samples),
        statistics.median(sample.megabytes for sample in samples),
    )
