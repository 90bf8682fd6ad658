"""Validates and runs a shader that the drop-in passes made, and prints its buffers.

    ... | run-shader GROUPS TYPE:V,V,... ...

The input is one spirv.module, or a builtin module of SPIR-V ops with a target.
Its function `main` is the entry point, and the nth argument is binding n.
A TYPE is a letter of Python's `struct`.
"""

import re
import struct
import subprocess
import sys
import tempfile


def as_spirv_module(text):
    lines = text.strip().splitlines()
    if "spirv.module" in text:
        lines = lines[1:-1]
    else:
        triple = re.search(r"#spirv\.vce<.*?\]>", lines[0])[0]
        lines[0] = f"spirv.module Logical GLSL450 requires {triple} {{"
    interface = "".join(f", {name}" for name in re.findall(r"(@\w+) built_in", text))
    entry = [f'spirv.EntryPoint "GLCompute" @main{interface}']
    entry.append('spirv.ExecutionMode @main "LocalSize", 1, 1, 1')
    return "\n".join([*lines[:-1], *entry, "}"])


def serialize(text, path):
    command = ["mlir-translate", "--no-implicit-module", "--serialize-spirv", "-o", path]
    subprocess.run(command, input=text, text=True, check=True)


def main():
    groups, *arguments = sys.argv[1:]
    module = as_spirv_module(sys.stdin.read())
    formats, buffers = [], []
    for binding, argument in enumerate(arguments):
        letter, values = argument.split(":")
        values = [float(v) if letter in "efd" else int(v, 0) for v in values.split(",")]
        formats.append(f"<{len(values)}{letter}")
        buffers.append(f"storage:{binding}:{struct.pack(formats[-1], *values).hex()}")

    with tempfile.NamedTemporaryFile(suffix=".spv") as binary:
        serialize(module, binary.name)
        subprocess.run(["spirv-val", "--target-env", "vulkan1.1", binary.name], check=True)
        job = " ".join([binary.name, "main", groups, "1", "1", *buffers])
        answer = subprocess.check_output(["vulkan-run"], input=job, text=True)

    for binding, (layout, content) in enumerate(zip(formats, answer.split(), strict=True)):
        values = struct.unpack(layout, bytes.fromhex(content))
        print(f"{binding}:", *(f"{v:#04x}" if layout[-1] == "B" else f"{v:g}" for v in values))


main()
