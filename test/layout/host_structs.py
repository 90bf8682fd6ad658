"""A struct that generated Rust or C fills is read back, number by number, by a shader."""

import random
import re
import struct
import subprocess
import tempfile
from pathlib import Path

from block_types import Array, Number, Struct, random_block

BLOCKS = 16
HEADER = (
    "spirv.module Logical GLSL450 requires #spirv.vce<v1.5, [Shader, Int8, Int16, Int64, Float16, "
    "Float64, UniformAndStorageBuffer8BitAccess, StorageUniform16], []> {"
)
OUT = "!spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=16>)>, StorageBuffer>"


def output_of(*command, text=None):
    return subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.PIPE).stdout


def numbers(ty, by_rows=False):
    """The indices and scalar type of each number in `ty`, in the order that a host has them."""
    if isinstance(ty, Struct):
        parts = zip(ty.members, ty.row_major, strict=True)
    elif isinstance(ty, Array):
        parts = [(ty.element, by_rows)] * ty.length
    elif ty.columns > 1:
        cells = [[column, row] for column in range(ty.columns) for row in range(ty.lanes)]
        return [(cell, ty.scalar) for cell in sorted(cells, key=lambda cell: cell[by_rows])]
    else:
        parts = [(Number(ty.scalar), False)] * ty.lanes if ty.lanes > 1 else []
    inner = [([at, *path], leaf) for at, part in enumerate(parts) for path, leaf in numbers(*part)]
    return inner or [([], ty.scalar)]


def shader(block, name, space, copies):
    """Writes each number as an i32. With `copies`, it goes by way of a Function variable."""
    pointer = f"!spirv.ptr<{block}, {space}>"
    lines = [HEADER, f"spirv.GlobalVariable @{name} bind(0, 0) : {pointer}"]
    lines += [f"spirv.GlobalVariable @out bind(0, 1) : {OUT}", 'spirv.func @main() "None" {']
    source = "%in"
    if copies:
        lines.append(f"%local = spirv.Variable : !spirv.ptr<{block}, Function>")
    lines += [f"%in = spirv.mlir.addressof @{name} : {pointer}"]
    lines += [f"%out = spirv.mlir.addressof @out : {OUT}"]
    if copies:
        lines.append(f'spirv.CopyMemory "Function" %local, "{space}" %in : {block}')
        source, space, pointer = "%local", "Function", f"!spirv.ptr<{block}, Function>"
    lines += [f"%c{n} = spirv.Constant {n} : i32" for n in range(max(5, len(numbers(block))))]
    for n, (path, scalar) in enumerate(numbers(block)):
        indices = ", ".join(f"%c{index}" for index in path)
        convert = "ConvertFToS" if scalar[0] == "f" else "SConvert"
        lines += [
            f"%p{n} = spirv.AccessChain {source}[{indices}] : {pointer}{', i32' * len(path)} "
            f"-> !spirv.ptr<{scalar}, {space}>",
            f'%v{n} = spirv.Load "{space}" %p{n} : {scalar}',
            f"%w{n} = spirv.{convert} %v{n} : {scalar} to i32" * (scalar != "i32"),
            f"%q{n} = spirv.AccessChain %out[%c0, %c{n}] : {OUT}, i32, i32 "
            "-> !spirv.ptr<i32, StorageBuffer>",
            f'spirv.Store "StorageBuffer" %q{n}, %{"v" if scalar == "i32" else "w"}{n} : i32',
        ]
    lines += ["spirv.Return", "}", f'spirv.EntryPoint "GLCompute" @main, @{name}, @out']
    return "\n".join([*lines, 'spirv.ExecutionMode @main "LocalSize", 1, 1, 1', "}"])


def places(header, ty, path, lengths=()):
    """An expression for each number in a generated struct. It is the same in both languages."""
    if lengths:
        each = (places(header, ty, f"{path}[{at}]", lengths[1:]) for at in range(int(lengths[0])))
        return [place for part in each for place in part]
    body = re.search(rf"typedef struct {ty} {{(.*?)}}", header, re.DOTALL)
    if not body:
        return [path]
    return [
        place
        for inner, field, rest in re.findall(r"(\w+) ([a-z]\w*)((?:\[\d+\])*);", body[1])
        for place in places(header, inner, f"{path}.{field}", re.findall(r"\d+", rest))
    ]


def value(n):
    return n % 127 + 1


def literal(n, scalar):
    if scalar == "f16":
        return struct.unpack("<H", struct.pack("<e", value(n)))[0]
    return float(value(n)) if scalar[0] == "f" else value(n)


def filled_by_hosts(blocks, modules, rules, folder):
    """The bytes of each block, in hexadecimal, on which both languages agree."""
    layout = ["spirvane", "layout", "-", "--rules", rules, "--emit"]
    header = output_of(*layout, "c", text="\n".join(modules))
    (folder / "blocks.h").write_text(header)
    c = [f'#include "{folder}/blocks.h"', "#include <stdio.h>", "int main(void) {"]
    rust = [output_of(*layout, "rust", text="\n".join(modules)), "fn main() {"]
    for number, block in enumerate(blocks):
        name = f"Data{number}"
        pairs = enumerate(zip(places(header, name, "s"), numbers(block), strict=True))
        fill = "\n".join(f"{place} = {literal(n, scalar)};" for n, (place, (_, scalar)) in pairs)
        c.append(
            f"{{ static {name} s; {fill} for (size_t i = 0; i < sizeof s; i++) "
            'printf("%02x", ((unsigned char *)&s)[i]); puts(""); }'
        )
        rust.append(
            f"{{ let mut s = {name}::default(); {fill} let bytes: [u8; size_of::<{name}>()] = "
            'unsafe { std::mem::transmute(s) }; for b in bytes { print!("{b:02x}") } println!(); }'
        )
    program = folder / "fill"
    strict = ["-std=c11", "-Wall", "-Wextra", "-Wpadded", "-pedantic", "-Werror"]
    output_of("cc", *strict, "-xc", "-", "-o", program, text="\n".join([*c, "}"]))
    from_c = output_of(program)
    strict = ["--edition=2021", "-Dwarnings", "-Adead_code"]
    output_of("rustc", *strict, "-", "-o", program, text="\n".join([*rust, "}"]))
    assert output_of(program) == from_c
    return from_c.split()


def check(rules, rng, folder):
    # In scalar layout, the last member of this one lies in its array's final stride.
    tight = Struct([Number("f64"), Number("f32")], [False] * 2)
    blocks = [Struct([Array(tight, 2), Number("f32")], [False] * 2)]
    blocks += [random_block(rng, 3) for _ in range(BLOCKS)]
    spaces = [rng.choice(["Uniform", "StorageBuffer"]) for _ in blocks]
    modules = [shader(blocks[n], f"data{n}", spaces[n], n % 2) for n in range(len(blocks))]
    jobs = []
    for n, data in enumerate(filled_by_hosts(blocks, modules, rules, folder)):
        binary = folder / f"{n}.spv"
        pipeline = f"--pass-pipeline=spirv.module(spirvane-decorate-layout{{rules={rules}}})"
        laid_out = output_of("mlir-opt", "--no-implicit-module", pipeline, text=modules[n])
        serialize = ["mlir-translate", "--no-implicit-module", "--serialize-spirv", "-o", binary]
        output_of(*serialize, text=laid_out)
        feature = {"std430": "--uniform-buffer-standard-layout", "scalar": "--scalar-block-layout"}
        output_of("spirv-val", "--target-env", "vulkan1.2", *feature.get(rules, "").split(), binary)
        kind = "uniform" if spaces[n] == "Uniform" else "storage"
        out = f"storage:1:00*{16 * len(numbers(blocks[n]))}"
        jobs.append(f"{binary} main 1 1 1 {kind}:0:{data}{'00' * 16} {out}")
    answers = output_of("vulkan-run", text="\n".join(jobs)).splitlines()
    for block, answer in zip(blocks, answers, strict=True):
        read = [
            number for (number,) in struct.iter_unpack("<i12x", bytes.fromhex(answer.split()[1]))
        ]
        assert read == [value(n) for n in range(len(numbers(block)))], f"{rules}: {block}: {read}"


with tempfile.TemporaryDirectory() as work:
    for seed, rule_set in enumerate(["vulkan", "std140", "std430", "scalar"]):
        check(rule_set, random.Random(seed), Path(work))
