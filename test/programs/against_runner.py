"""Runs each op that host code interprets on edge values, and compares with `mlir-runner`."""

import itertools
import re
import shutil
import subprocess
from pathlib import Path

from running import attempt

LIBRARIES = Path(shutil.which("mlir-runner")).resolve().parents[1] / "lib"
LOWERING = ["lower-affine", "convert-vector-to-scf", "convert-scf-to-cf"]
LOWERING += ["expand-strided-metadata", "lower-affine", "convert-vector-to-llvm"]
LOWERING += [
    "convert-math-to-llvm",
    "convert-math-to-libm",
    "convert-arith-to-llvm",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]
INTEGERS = {
    "i8": [0, 1, -1, 5, -128],
    "i32": [0, 3, -7, 2**31 - 1],
    "i64": [1, -9, 2**62 + 2**38 + 1],
}
FLOATS = {"f32": ["0x7FC00000", "0xFF800000", "-0.0", "0.0", "0.3", "-2.5", "7.5"]}
FLOATS["f64"] = ["0x7FF8000000000000", "-0.0", "0.3", "-2.5", "1.0e30"]
ON_INTEGERS = "addi subi muli andi ori xori minsi minui maxsi maxui"
DIVISIONS = "divsi divui remsi remui ceildivsi floordivsi ceildivui"
ON_FLOATS = "addf subf mulf divf remf minimumf maximumf"
FUNCTIONS = "absf ceil floor round roundeven trunc sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 "
FUNCTIONS += "log1p sin cos tan asin acos atan sinh cosh tanh"
lines, numbers = [], itertools.count()


def value(text):
    """Appends an op to the program, and returns the name of its result."""
    lines.append(f"%v{next(numbers)} = {text}")
    return lines[-1].split()[0]


def show(text, ty):
    """Appends an op, and ops that print its text and its result."""
    result = value(text)
    lines.extend([f'vector.print str "{text}: "', f"vector.print {result} : {ty}"])


def hidden(constants, ty):
    """Yields each constant with a load of it, so that upstream's passes can fold nothing."""
    cell = value(f"memref.alloca() : memref<{ty}>")
    for constant in constants:
        lines.append(
            f"memref.store {value(f'arith.constant {constant} : {ty}')}, {cell}[] : memref<{ty}>"
        )
        yield constant, value(f"memref.load {cell}[] : memref<{ty}>")


for ty, constants in INTEGERS.items():
    names = [*hidden(constants, ty)]
    for (a, x), (b, y) in itertools.product(names, repeat=2):
        ops = ON_INTEGERS.split() + DIVISIONS.split() * (b != 0 and (a, b) != (-128, -1))
        for op in ops + ["shli", "shrsi", "shrui"] * (0 <= b < 8):
            show(f"arith.{op} {x}, {y} : {ty}", ty)
        for predicate in ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]:
            show(f"arith.cmpi {predicate}, {x}, {y} : {ty}", "i1")
    for _, x in names:
        for op in ["absi", "ctpop", "ctlz", "cttz"]:
            show(f"math.{op} {x} : {ty}", ty)
        for op in ["index_cast", "index_castui"]:
            show(f"arith.{op} {x} : {ty} to index", "index")
        for op in ["sitofp", "uitofp"]:
            show(f"arith.bitcast {value(f'arith.{op} {x} : {ty} to f32')} : f32 to i32", "i32")
for ty, constants in FLOATS.items():
    names = [*hidden(constants, ty)]
    for (_, x), (_, y) in itertools.product(names, repeat=2):
        for op in [f"arith.{it}" for it in ON_FLOATS.split()] + ["math.powf", "math.atan2"]:
            show(f"{op} {x}, {y} : {ty}", ty)
        for predicate in [
            *map("".join, itertools.product("ou", ["eq", "gt", "ge", "lt", "le", "ne"])),
            "ord",
            "uno",
        ]:
            show(f"arith.cmpf {predicate}, {x}, {y} : {ty}", "i1")
    for (a, x), op in itertools.product(names, FUNCTIONS.split()):
        # Upstream lowers these two through a sum with 1, which loses the sign of a zero.
        if a != "-0.0" or op not in ("expm1", "log1p"):
            show(f"math.{op} {x} : {ty}", ty)
ARITHMETIC = "func.func @main() {\n" + "\n".join(lines) + "\nreturn }"


def normal(text):
    """Returns the lines of some output, without addresses and the signs of NaNs."""
    return re.sub(r"0x[0-9a-f]+", "0x", text.replace("-nan", "nan")).splitlines()


for source in [
    ARITHMETIC,
    Path(__file__).with_name("Inputs").joinpath("host/views.mlir").read_text(),
]:
    lowered = subprocess.check_output(
        ["stock-mlir-opt", *(f"-{it}" for it in LOWERING)], input=source, text=True
    )
    libraries = ",".join(str(LIBRARIES / f"libmlir_{it}runner_utils.so") for it in ["", "c_"])
    runner = ["mlir-runner", "-entry-point-result=void", f"-shared-libs={libraries}"]
    wanted = normal(subprocess.check_output(runner, input=lowered, text=True))
    done, _ = attempt(source, prints=True)
    wrong = [
        pair for pair in itertools.zip_longest(normal(done.stdout), wanted) if pair[0] != pair[1]
    ]
    assert wanted and not wrong, (done.stderr, wrong[:10])
