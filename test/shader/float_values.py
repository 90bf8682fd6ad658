"""Runs LLVM's float operations as shaders, on the cases and bounds of test/compile/accuracy.py."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "compile"))
from accuracy import kernels, report
from accuracy_cases import F64, function_cases, unfolded_cases

TYPES = {"f16": "half", "f32": "float", "f64": "double", "i32": "i32"}
RENAMED = {"powf": "pow", "fpowi": "powi", "maximumf": "maximum", "minimumf": "minimum"}
EXACT = {"remf", "fma", "fpowi", "round", "copysign", "maximumf", "minimumf"}
#: On half and float these are the device's instructions.
OF_DOUBLES = {"exp", "log", "log10", "sin", "tan", "acos", "cosh", "tanh", "powf", "atan2"}
#: The device's instructions too, but with C's results where they have none.
CORNERS = {"powf", "atan2"}
REGROUPED = "%s = fadd contract float %x0, 12582912.0\n%r = fsub contract float %s, 12582912.0"


def instruction(case):
    result = TYPES[case.form.name]
    if case.op == "unfolded":
        return REGROUPED
    if case.op == "remf":
        return f"%r = frem {result} %x0, %x1"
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


def chosen():
    for case in function_cases(100, random.Random(1)):
        if case.op in EXACT or (case.op in OF_DOUBLES and case.form == F64):
            yield case
        elif case.op in CORNERS and case.bound != "0":
            case.rows = [row for row in case.rows if not any(3 < abs(x) < 1e99 for x in row)]
            case.rows = [row for row in case.rows if not any(0 < abs(x) < 0.5 for x in row)]
            case.bound = "4096" if case.form.name == "f32" else "16"
            yield case
    yield next(case for case in unfolded_cases(1) if case.label == "f32 x + c - c")


def main(work):
    cases = list(chosen())
    answers = kernels.run([job(case, work / f"{number}.spv") for number, case in enumerate(cases)])
    return report((case, case.results(it)) for case, it in zip(cases, answers, strict=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
