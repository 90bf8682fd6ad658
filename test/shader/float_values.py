"""Runs LLVM's float operations as shaders, on the cases and bounds of test/compile/accuracy.py."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "compile"))
from accuracy import kernels, report
from accuracy_cases import function_cases, unfolded_cases

TYPES = {"f16": "half", "f32": "float", "f64": "double", "i32": "i32"}
INSTRUCTIONS = {"addf": "fadd", "subf": "fsub", "mulf": "fmul", "divf": "fdiv", "remf": "frem"}
RENAMED = {"powf": "pow", "fpowi": "powi", "maximumf": "maximum", "minimumf": "minimum"}
SAME = {"fma", "round", "roundeven", "copysign", "sqrt", "exp", "exp2", "log", "log2", "log10"}
SAME |= {"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"}
#: The IR for each label of `unfolded_cases`, which a driver must not simplify.
UNFOLDED = {
    "x - x": "%r = fsub {0} %x0, %x0",
    "x * 0": "%r = fmul {0} %x0, 0.0",
    "x + 0": "%r = fadd {0} %x0, 0.0",
    "0 - x": "%r = fsub {0} 0.0, %x0",
    "x / 0": "%r = fdiv {0} %x0, 0.0",
}
REGROUPED = "%s = fadd contract float %x0, 12582912.0\n%r = fsub contract float %s, 12582912.0"


def instruction(case):
    """Returns the IR that computes a case's `%r`, or None if LLVM has no such operation."""
    result = TYPES[case.form.name]
    if case.label == "f32 x + c - c":
        return REGROUPED
    if case.op == "unfolded":
        return UNFOLDED.get(case.label[4:], "").format(result) or None
    if case.op in INSTRUCTIONS:
        return f"%r = {INSTRUCTIONS[case.op]} {result} %x0, %x1"
    if case.op not in SAME | RENAMED.keys():
        return None
    arguments = ", ".join(f"{TYPES[ty]} %x{number}" for number, ty in enumerate(case.types))
    return f"%r = call {result} @llvm.{RENAMED.get(case.op, case.op)}({arguments})"


def shader(case):
    lines = []
    for number, ty in enumerate(map(TYPES.get, [*case.types, case.form.name])):
        buffer = f'target("spirv.VulkanBuffer", [0 x {ty}], 12, 1)'
        binding = f"i32 0, i32 {number}, i32 1, i32 0, ptr @name"
        lines += [
            f"%b{number} = call {buffer} @llvm.spv.resource.handlefrombinding({binding})",
            f"%p{number} = call ptr addrspace(11) @llvm.spv.resource.getpointer(",
            f"    {buffer} %b{number}, i32 %i)",
            f"%x{number} = load {ty}, ptr addrspace(11) %p{number}",
        ]
    lines[-1:] = [instruction(case), f"store {ty} %r, ptr addrspace(11) %p{number}"]
    body = "\n".join(lines)
    return f"""@name = private constant [2 x i8] c"b\\00"
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {{
%i = call i32 @llvm.spv.thread.id(i32 0)
{body}
ret void
}}"""


def job(case, binary):
    command = ["llc", "-mtriple=spirv1.6-vulkan-compute", "-filetype=obj", "-o", binary]
    subprocess.run(["spirvane", *command], input=shader(case), text=True, check=True)
    subprocess.run(["spirv-val", "--target-env", "vulkan1.3", binary], check=True)
    buffers = [f"storage:{number}:{it.hex()}" for number, it in enumerate(case.buffers())]
    return f"{binary} main {len(case.rows)} 1 1 {' '.join(buffers)}"


def main(work):
    cases = list(filter(instruction, [*function_cases(100, random.Random(1)), *unfolded_cases(1)]))
    answers = kernels.run([job(case, work / f"{number}.spv") for number, case in enumerate(cases)])
    return report((case, case.results(it)) for case, it in zip(cases, answers, strict=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
