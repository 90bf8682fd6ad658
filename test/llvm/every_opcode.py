"""every_opcode.py GRAMMAR BINARY...

Checks that the binaries have each instruction that Khronos's grammar gives to an OpenCL device, and
that each binary is valid, is translated to LLVM IR in each spelling, and is valid when
translated again.
"""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from translator import EVERY_EXTENSION, forward, pipe, translate

# Those of OpenCL's SPIR-V environment and of Khronos's extensions to it that enable an instruction.
CAPABILITIES = """Addresses DeviceEnqueue Groups ImageQuery Kernel LiteralSampler Matrix
    NamedBarrier PipeStorage Pipes SubgroupDispatch GroupNonUniform GroupNonUniformVote
    GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle
    GroupNonUniformShuffleRelative GroupNonUniformRotateKHR AtomicFloat32AddEXT
    AtomicFloat32MinMaxEXT BitInstructions DotProduct DotProductKHR ExpectAssumeKHR
    GroupUniformArithmeticKHR ShaderClockKHR"""
# The grammar allows these in a kernel, but only a shader can use them.
OF_SHADERS = {"OpImageFetch", "OpImageQueryLod", "OpImageTexelPointer", "OpQuantizeToF16"}
# spirv-val refuses this one wherever it stands.
NEVER_VALID = "OpConstantPipeStorage"


def opcodes(binary: bytes) -> Iterator[int]:
    words, at = [it for (it,) in struct.iter_unpack("<I", binary)], 5
    while at < len(words):
        yield words[at] & 0xFFFF
        at += words[at] >> 16


def main() -> None:
    found: set[int] = set()
    for path in map(Path, sys.argv[2:]):
        binary = path.read_bytes()
        found.update(opcodes(binary))
        pipe(binary, "spirv-val", "-")
        # The walk that has made a large one has done this already.
        for environment in ["CL2.0", "SPV-IR"] * (len(binary) < 50_000):
            forward(translate(binary, "-r", f"--spirv-target-env={environment}"), EVERY_EXTENSION)
    missing = [
        it["opname"]
        for it in json.loads(Path(sys.argv[1]).read_text())["instructions"]
        if it["opcode"] not in found
        and set(it.get("capabilities", ["Kernel"])) & set(CAPABILITIES.split())
        and it["opname"] not in {*OF_SHADERS, NEVER_VALID}
        and not it["opname"].endswith(("AMD", "INTEL", "NV"))
    ]
    if missing:
        sys.exit(f"no binary has {' '.join(missing)}")


if __name__ == "__main__":
    main()
