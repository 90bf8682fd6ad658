"""Runs packed kernels on the CPU, through stock MLIR's lowering to LLVM, to check a new model.

Stock MLIR is not right everywhere. It cannot lower some ops, rounds to bf16 twice, ignores rounding
modes and some signed zeros, and has rough forms of expm1 and fpowi. Read what it reports with care.
"""

import re
import shutil
import struct
import subprocess
from pathlib import Path

from formats import I32
from packing import BUFFERS

PASSES = """
    func.func(lower-vector-mask,lower-vector-multi-reduction),convert-vector-to-scf,
    func.func(affine-expand-index-ops),lower-affine,scf-forall-to-for,convert-complex-to-standard,
    arith-expand{include-f8e8m0=true},convert-math-to-funcs,convert-vector-to-llvm,
    convert-math-to-llvm{approximate-log1p=false},convert-math-to-libm,convert-scf-to-cf,
    expand-strided-metadata,lower-affine,convert-vector-to-llvm,convert-to-llvm,
    reconcile-unrealized-casts"""


def program(packed):
    lines = [f"func.func private @printMemrefI{n}(memref<*xi{n}>)" for n in (32, 64)]
    main = []
    for k in packed:
        lines += [
            k.symbols,
            f"func.func @{k.name}(%i: index, {k.parameters}) {{",
            k.body,
            "return }",
        ]
        names, types = (
            [f"{k.name}_{d}_{word}" for d, word in BUFFERS],
            list(map(k.type_of, BUFFERS)),
        )
        for name, t, content in zip(names, types, k.contents(), strict=True):
            lines.append(f'memref.global @{name} : {t} = dense<"0x{content.hex()}">')
            main.append(f"%{name} = memref.get_global @{name} : {t}")
        call = f"@{k.name}(%i, %{', %'.join(names)}) : (index, {', '.join(types)}) -> ()"
        main.append(f"affine.for %i = 0 to {k.invocations} {{ func.call {call} }}")
        for name, t, (_, word) in list(zip(names, types, BUFFERS, strict=True))[2:]:
            main.append(f"%any_{name} = memref.cast %{name} : {t} to memref<*x{word}>")
            main.append(f"call @printMemrefI{word.width}(%any_{name}) : (memref<*x{word}>) -> ()")
    return "\n".join([*lines, "func.func @main() {", *main, "return }"])


def output_of(command, text=None):
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
    if done.returncode:
        raise ValueError(done.stderr or f"{command[0]} failed with status {done.returncode}")
    return done.stdout


def on_cpu(_target, packed, work):
    """Does what `running.on_vulkan` does, on the CPU."""
    source, runner = Path(work, "module.mlir"), Path(shutil.which("mlir-runner")).resolve()
    source.write_text(program(packed))
    pipeline = f"--pass-pipeline=builtin.module({''.join(PASSES.split())})"
    lowered = output_of([runner.with_name("mlir-opt"), source, pipeline])
    libraries = [f"{runner.parents[1]}/lib/libmlir_{c}runner_utils.so" for c in ("", "c_")]
    options = ["--entry-point-result=void", f"--shared-libs={','.join(libraries)}"]
    printed = iter(re.findall(r"data = \s*\[(.*?)\]", output_of([runner, *options], lowered), re.S))

    def content(word):
        numbers = list(map(int, next(printed).split(",")))
        return struct.pack(f"<{len(numbers)}{'i' if word == I32 else 'q'}", *numbers)

    return [[None, None, *(content(word) for _, word in BUFFERS[2:])] for _ in packed]
