"""The inputs and commands that compare `spirvane llvm-spirv` with llc and Khronos's translator."""

import subprocess
import sys
from pathlib import Path

from measure import Tools

GENERATOR = Path(__file__).with_name("gen_opencl.py")
INSTRUCTIONS_PER_KERNEL = 425


def khronos(tools: Tools, name: str) -> str:
    """Returns a tool of release 19, the nearest that conda-forge has."""
    return f"{tools.build}/../tools/khronos/bin/{name}-19"


def translator(tools: Tools, is_spirvane: bool) -> list[str]:
    return (
        [f"{tools.build}/spirvane", "llvm-spirv"] if is_spirvane else [khronos(tools, "llvm-spirv")]
    )


def generate(tools: Tools, size: int, source: Path) -> None:
    """Writes clang's -O0 output, as bitcode that LLVM 19 reads too."""
    kernels = str(size // INSTRUCTIONS_PER_KERNEL)
    program = subprocess.check_output([sys.executable, GENERATOR, kernels])
    clang = [f"{tools.llvm}/clang", "-target", "spir64", "-O0", "-S", "-emit-llvm", "-xcl"]
    text = subprocess.check_output([*clang, "-", "-o", "-"], input=program)
    text = text.replace(b"nocreateundeforpoison", b"")
    subprocess.run([khronos(tools, "llvm-as"), "-o", source], input=text, check=True)
