"""Checks that OpenCL C computes the same values after `spirvane llvm-spirv` as from source.

Each program is compiled at -O0 and -O2, translated, validated and run on PoCL, and again after
a trip back to LLVM IR. PoCL's own build of the source is the reference. The 32-bit target is
only validated. clang, spirvane and spirv-val come from PATH.

A program's kernel has the name of its file, and comments say how to run it:

    // launch: 16x16 4x4        the global and the local size
    // standard: CL3.0          CL1.2 if absent
    // in: 64 if 0 9            a buffer of 64 random {int, float}, in [0, 9) if a range is given
    // out: 64 f                the same, but the kernel must change it
    // value: if 3 0.5          these values, by value
    // local: 64 f              local memory
    // in-image: 8x8 4f         an RGBA image of floats; also out-image
    // sampler:                 normalized, repeating and linear

Arguments are in the kernel's order, and their types are formats of Python's `struct`.
"""

import argparse
import ast
import math
import random
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from opencl import Argument, Device, pocl
from translator import Failure, pipe, translate

PROGRAMS = Path(__file__).parent / "programs"
# Compilers may fuse different multiplications and additions. The programs' floats are near 1.
TOLERANCE = 4e-6
LATEST_IN_POCL = "1.4"


def shape_of(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split("x")))


def random_fields(layout: str, bounds: list[int], rng: random.Random) -> Iterator[float]:
    for count, letter in re.findall(r"(\d*)([^\dx])", layout):
        bits = 8 * struct.calcsize(letter)
        lowest = -(1 << bits - 1) if letter.islower() else 0
        for _ in range(int(count or 1)):
            if letter in "efd":
                yield rng.uniform(*bounds or [-1, 1])
            else:
                yield rng.randrange(*bounds or [lowest, lowest + (1 << bits)])


def make_argument(kind: str, words: list[str], rng: random.Random) -> Argument:
    if kind == "sampler":
        return Argument(kind)
    if kind == "value":
        return Argument(kind, words[0], struct.pack(words[0], *map(ast.literal_eval, words[1:])))
    shape, layout, bounds = shape_of(words[0]), words[1], list(map(int, words[2:]))
    elements = (random_fields(layout, bounds, rng) for _ in range(math.prod(shape)))
    return Argument(kind, layout, b"".join(struct.pack(layout, *e) for e in elements), shape)


class Program:
    def __init__(self, name: str) -> None:
        self.name, self.path = name, PROGRAMS / f"{name}.cl"
        self.source = self.path.read_text()
        self.standard = "-cl-std=CL1.2"
        self.arguments: list[Argument] = []
        rng = random.Random(name)
        for key, text in re.findall(r"^// ([a-z-]+):(.*)", self.source, re.MULTILINE):
            if key == "launch":
                self.launch = [shape_of(word) for word in text.split()]
            elif key == "standard":
                self.standard = f"-cl-std={text.strip()}"
            else:
                self.arguments.append(make_argument(key, text.split(), rng))

    def run(self, device: Device, code: str | bytes) -> list[bytes]:
        built = device.build(code, self.standard if isinstance(code, str) else "")
        return device.run(built, self.name, self.launch, self.arguments)

    def reference(self, device: Device) -> list[bytes]:
        results = self.run(device, self.source)
        outputs = [i for i, a in enumerate(self.arguments) if a.kind.startswith("out")]
        if not outputs or any(results[i] == self.arguments[i].data for i in outputs):
            raise Failure("the reference run left an output untouched")
        return results

    def compare(self, results: list[bytes], reference: list[bytes]) -> None:
        for index, argument in enumerate(self.arguments):
            if results[index] == reference[index]:
                continue
            both = (struct.iter_unpack(argument.layout, r[index]) for r in (results, reference))
            for element, (found, wanted) in enumerate(zip(*both, strict=True)):
                if not all(map(agree, found, wanted)):
                    raise Failure(f"argument {index}, element {element}: {found}, not {wanted}")


def agree(found: float, wanted: float) -> bool:
    if isinstance(wanted, int):
        return found == wanted
    return math.isclose(found, wanted, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def check(program: Program, device: Device) -> Iterator[str]:
    """Yields what is wrong."""
    try:
        reference = program.reference(device)
    except Failure as failure:
        yield f"from source: {failure}"
        return
    for target in ["spir64", "spir"]:
        for level in ["-O0", "-O2"]:
            clang = ["clang", "-target", target, level, program.standard, "-emit-llvm", "-c"]
            binary, trip = b"", "compiling"
            try:
                bitcode = pipe(b"", *clang, str(program.path), "-o", "-")
                for trip in ["forward", "round trip"]:
                    if trip == "round trip":
                        bitcode = translate(binary, "-r")
                    binary = translate(bitcode, f"--spirv-max-version={LATEST_IN_POCL}")
                    pipe(binary, "spirv-val", "-")
                    if target == "spir64":
                        program.compare(program.run(device, binary), reference)
            except Failure as failure:
                yield f"{target} {level}, {trip}: {failure}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pocl", type=Path, required=True, help="PoCL's conda environment")
    parser.add_argument("names", nargs="*", help="the programs to check; all by default")
    options = parser.parse_args()
    names = options.names or sorted(path.stem for path in PROGRAMS.glob("*.cl"))
    failed = 0
    with pocl(options.pocl) as device:
        for name in names:
            # Named first, as a bad module can crash PoCL and this process with it.
            print(name, flush=True)
            faults = list(check(Program(name), device))
            for fault in faults:
                print(f"  FAILED {fault}", flush=True)
            failed += bool(faults)
    print(f"{len(names) - failed} of {len(names)} programs pass")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
