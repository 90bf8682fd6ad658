"""Compiles each kernel and its twin into a folder, which timing.py can then time on any machine.

It needs spirvane, glslangValidator, spirv-val and vulkan-run on PATH.
"""

import argparse
import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import elementwise
import layers
import products
from pair import RICH, Pair

HERE = Path(__file__).parent
TILED_PRODUCT = HERE.parents[1] / "examples/matmul_matrices.mlir"
#: What the twins need, beyond what the kernels do.
TWIN_FEATURES = ["maintenance4"]
RICH_TWIN_FEATURES = ["shaderFloat16", "shaderInt8", "shaderInt16"]


def compile_kernel(source: Path, binary: Path, target: str, level: str) -> list[str]:
    """Returns the words that ask vulkan-run for a device that can run it."""
    command = ["spirvane", "compile", str(source), "-o", str(binary), f"-O{level}"]
    reflection = json.loads(
        subprocess.check_output([*command, "--target", target, "--reflect", "-"])
    )
    subprocess.run(["spirv-val", "--target-env", "vulkan1.3", binary], check=True)
    features = reflection["device_features"] + TWIN_FEATURES + RICH_TWIN_FEATURES * (target == RICH)
    extensions = [f"extension:{name}:" for name in reflection["device_extensions"]]
    return ["vulkan:1.3:", *extensions, *(f"feature:{name}:" for name in features)]


def prepare(pair: Pair, folder: Path, level: str) -> dict[str, Any]:
    source, twin = folder / f"{pair.name}.mlir", folder / f"{pair.name}.comp"
    source.write_text(pair.mlir())
    twin.write_text(pair.glsl())
    device = compile_kernel(source, source.with_suffix(".spv"), pair.target, level)
    command = ["glslangValidator", "--quiet", "--target-env", "vulkan1.3", str(twin)]
    subprocess.run([*command, "-o", twin.with_suffix(".glsl.spv")], check=True)
    buffers = [[buffer.content, buffer.size] for buffer in pair.buffers]
    return {"name": pair.name, "groups": pair.groups, "device": device, "buffers": buffers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pattern", nargs="?", default="", help="that a kernel's name must match")
    parser.add_argument("-O", dest="level", default="2", help="for spirvane compile")
    cli = parser.parse_args()
    cli.folder.mkdir(parents=True, exist_ok=True)
    pairs = elementwise.PAIRS + products.PAIRS + layers.PAIRS
    jobs = [prepare(it, cli.folder, cli.level) for it in pairs if re.search(cli.pattern, it.name)]
    for job in [job for job in jobs if job["name"] == products.NAIVE_MATRIX_UNITS.name]:
        device = compile_kernel(TILED_PRODUCT, cli.folder / "tiled.spv", RICH, cli.level)
        job["tiled"] = {**job, "name": "tiled", "groups": (32, 32), "device": device}
    (cli.folder / "jobs.json").write_text(json.dumps(jobs))
    shutil.copy(HERE / "timing.py", cli.folder)
    shutil.copy(shutil.which("vulkan-run") or "vulkan-run", cli.folder)


if __name__ == "__main__":
    main()
