"""Translates a call to each function of clang's opencl-c.h forward, back and forward again.

Each trip must give a valid module with no imports, and the names that -r gives for OpenCL C must be
the header's, or no library would have them. A vendor's function must be refused as such.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from translator import EVERY_EXTENSION, Failure, forward, pipe, refusal, translate

CLANG = ["clang", "-target", "spir64", "-cl-std=CL2.0", "-cl-no-stdinc", "-w", "-x", "cl"]
CLANG += ["-include", "opencl-c.h"]
# OpenCL's environment gives OpImageWrite a level of detail, which spirv-val refuses.
WRITES_OF_LEVELS = "writes of levels"
VENDORS = ("intel_", "amd_", "arm_")


def wrappers() -> dict[str, list[str]]:
    """For each name, a function for each overload that only calls it."""
    header = pipe(b"", *CLANG, "-E", "-P", "-").decode()
    header = re.sub(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)|#pragma.*", "", header)
    found = defaultdict(list)
    declarations = re.findall(r"([\w\s*]+?)\b(\w+)\s*\(([^()]*)\)\s*;", header)
    for number, (result, name, text) in enumerate(declarations):
        words = [it.strip() for it in text.split(",") if it.strip() not in ("", "void", "...")]
        types = [type_of(it) for it in words]
        parameters = ", ".join(f"{ty} a{at}" for at, ty in enumerate(types))
        arguments = [f"a{at}" for at in range(len(types))]
        if "clustered" in name:
            arguments[-1] = "4"
        call = f"{name}({', '.join(arguments)})"
        if name.startswith("write_image") and len(types) == 4:
            name = WRITES_OF_LEVELS
        found[name].append(f"{result} call{number}({parameters}) {{ return {call}; }}")
    return found


def type_of(parameter: str) -> str:
    """The header names some parameters and not others."""
    if parameter.endswith("]"):
        return "private " + parameter.partition("[")[0] + "*"
    *start, last = re.findall(r"\w+|\*", parameter)
    is_qualifier = re.compile(r"(__)?(const|unsigned|read_only|write_only|read_write)").fullmatch
    is_named = last != "*" and not all(map(is_qualifier, start))
    return " ".join(start if is_named else [*start, last])


def compiled(functions: list[str]) -> bytes:
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + "\n".join(functions)
    return pipe(source.encode(), *CLANG, "-emit-llvm", "-S", "-", "-o", "-")


def declared(text: bytes) -> set[bytes]:
    return set(re.findall(rb"^declare .*?@(_Z\w+)", text, re.MULTILINE))


def main() -> None:
    functions = wrappers()
    vendors = [functions.pop(name)[0] for name in list(functions) if name.startswith(VENDORS)]
    writes = compiled(functions.pop(WRITES_OF_LEVELS))
    if declared(pipe(translate(translate(writes), "-r"), "llvm-dis")) != declared(writes):
        raise Failure("the writes of levels come back with other names")
    ir = compiled([it for overloads in functions.values() for it in overloads])
    binary = forward(ir, EVERY_EXTENSION)
    # With typed pointers, for the list of opcodes.
    Path(sys.argv[1]).write_bytes(forward(ir, EVERY_EXTENSION + ",-SPV_KHR_untyped_pointers"))
    for environment in [[], ["--spirv-target-env=CL2.0"], ["--spirv-target-env=SPV-IR"]]:
        back = translate(binary, "-r", *environment)
        forward(back, EVERY_EXTENSION)
        unknown = declared(pipe(back, "llvm-dis")) - declared(ir)
        if unknown and "--spirv-target-env=SPV-IR" not in environment:
            raise Failure(f"-r {environment} calls {b' '.join(sorted(unknown)).decode()}")
    text = compiled(vendors).decode()
    for definition in re.findall(r"^define .*?^}", text, re.MULTILINE | re.DOTALL):
        alone = re.sub(r"^define .*?^}", "", text, flags=re.MULTILINE | re.DOTALL) + definition
        if "vendor's extension" not in (cause := refusal(alone.encode(), EVERY_EXTENSION)):
            raise Failure(cause)
    print(f"{len(declared(ir))} overloads are translated, and {len(vendors)} names refused")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
