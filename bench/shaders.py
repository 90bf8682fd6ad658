"""The inputs that compare `spirvane llc` with llc. Each is bitcode of about `size` instructions."""

import subprocess
import sys
from pathlib import Path

from measure import Tools

FOLDER = Path(__file__).parent
HEADER = FOLDER.parent / "test/shader/hlsl/hlsl.h"
INSTRUCTIONS_PER_SHADER = 426


def printed_by(generator: str, *numbers: int) -> bytes:
    return subprocess.check_output([sys.executable, FOLDER / generator, *map(str, numbers)])


def from_hlsl(tools: Tools, size: int, source: Path) -> None:
    """Compiles with -O2, because llc crashes or does not finish on clang's -O0."""
    program = printed_by("gen_hlsl.py", size // INSTRUCTIONS_PER_SHADER)
    clang = [f"{tools.llvm}/clang", "-cc1", "-triple", "spirv1.6-unknown-vulkan1.3-library", "-O2"]
    options = ["-x", "hlsl", "-include", str(HEADER), "-discard-value-names", "-emit-llvm-bc"]
    subprocess.run([*clang, *options, "-o", source], input=program, check=True)


def plain(tools: Tools, size: int, source: Path, *, function_size: int | None = None) -> None:
    text = printed_by("gen_vulkan.py", size // (function_size or size), size)
    subprocess.run([f"{tools.llvm}/llvm-as", "-o", source], input=text, check=True)
