"""Random blocks get glslang's offsets, strides and matrix orders under each set of rules."""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from block_types import glsl_members, random_block

PRELUDE = """#version 460
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(buffer_reference) buffer Address { float target; };
"""
BATCH = 100


def output_of(*command, text=None):
    return subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.PIPE).stdout


def glslang_types(blocks, rules, folder):
    """Each block's type as glslang lays it out, in MLIR's spelling."""
    lines = []
    for binding, block in enumerate(blocks):
        body = glsl_members(block, lines, is_block=True)
        lines.append(
            f"layout({rules}, binding={binding}) buffer B{binding} {{ {body} }} b{binding};"
        )
    source, binary = folder / "blocks.comp", folder / "blocks.spv"
    source.write_text(PRELUDE + "\n".join(lines) + "\nvoid main() {}\n")
    output_of("glslangValidator", "--quiet", "--target-env", "vulkan1.1", source, "-o", binary)

    defined, decorations, bound = {}, defaultdict(dict), {}
    for line in output_of("spirv-dis", "--raw-id", binary).splitlines():
        match line.split():
            case [name, "=", *instruction]:
                defined[name] = instruction
            case ["OpDecorate", name, "Binding", binding]:
                bound[int(binding)] = name
            case ["OpDecorate", name, decoration, *value]:
                decorations[name][decoration] = value
            case ["OpMemberDecorate", name, member, decoration, *value]:
                decorations[name, int(member)][decoration] = value

    def member(name, index, ty):
        given = decorations[name, index]
        words = given["Offset"] + [order for order in ["RowMajor", "ColMajor"] if order in given]
        words += [f"MatrixStride={stride}" for stride in given.get("MatrixStride", [])]
        return f"{spell(ty)} [{', '.join(words)}]"

    def spell(name):
        match defined[name]:
            case ["OpTypeInt", bits, _]:
                return f"i{bits}"
            case ["OpTypeFloat", bits]:
                return f"f{bits}"
            case ["OpTypeVector", scalar, lanes]:
                return f"vector<{lanes}x{spell(scalar)}>"
            case ["OpTypeMatrix", column, count]:
                return f"!spirv.matrix<{count} x {spell(column)}>"
            case ["OpTypeArray" | "OpTypeRuntimeArray", element, *length]:
                kind = f"array<{defined[length[0]][2]} x " if length else "rtarray<"
                return (
                    f"!spirv.{kind}{spell(element)}, stride={decorations[name]['ArrayStride'][0]}>"
                )
            case ["OpTypeStruct", *members]:
                body = ", ".join(member(name, index, ty) for index, ty in enumerate(members))
                return f"!spirv.struct<({body}){', Block' * ('Block' in decorations[name])}>"
            case ["OpTypePointer", "PhysicalStorageBuffer" as space, pointee]:
                # An address may lead into the middle of a block, so ours are not marked.
                return f"!spirv.ptr<{spell(pointee).replace(', Block', '')}, {space}>"
            case ["OpTypePointer", space, pointee]:
                return f"!spirv.ptr<{spell(pointee)}, {space}>"

    return [spell(defined[bound[binding]][1]) for binding in range(len(blocks))]


def our_types(blocks, rules):
    variables = "\n".join(
        f"spirv.GlobalVariable @b{number} : !spirv.ptr<{block}, StorageBuffer>"
        for number, block in enumerate(blocks)
    )
    module = f"spirv.module Logical GLSL450 {{\n{variables}\n}}"
    once = f"spirvane-decorate-layout{{rules={rules}}}"
    laid_out = output_of("mlir-opt", f"--pass-pipeline=builtin.module({once},{once})", text=module)
    return re.findall(r"@b\d+ : (.*)", laid_out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=600)
    cli = parser.parse_args()
    rng, mismatches = random.Random(cli.seed), 0
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, cli.count, BATCH):
            size = min(BATCH, cli.count - start)
            blocks = [random_block(rng, 4, rng.random() < 0.2, addresses=True) for _ in range(size)]
            for rules in ["std140", "std430", "scalar"]:
                theirs, ours = glslang_types(blocks, rules, Path(folder)), our_types(blocks, rules)
                for expected, actual in zip(theirs, ours, strict=True):
                    if expected != actual:
                        mismatches += 1
                        print(f"{rules}\n  glslang: {expected}\n  ours:    {actual}")
    print(f"{cli.count} blocks under 3 sets of rules: {mismatches} mismatches")
    sys.exit(mismatches > 0)


main()
