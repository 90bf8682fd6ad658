"""No input hangs or kills the interpreter, though the host may have assertions."""

import random
import subprocess
import sys

import pytest
import spirvane
from host import IS_RELEASE_19, ROOT, ir, parse

sys.path.append(str(ROOT / "test/binary"))
from mutations import damaged

SHADERS = sorted((ROOT / "test/binary/Inputs/glsl").iterdir())


def compiled(stage, source, folder):
    command = ["glslangValidator", "--quiet", "--target-env", "vulkan1.3", "--stdin", "-S", stage]
    subprocess.run([*command, "-o", folder / "shader.spv"], input=source, text=True, check=True)
    return (folder / "shader.spv").read_bytes()


def refusal(binary):
    try:
        spirvane.deserialize(binary, ir.Context())
    except spirvane.Error as error:
        return str(error)
    return None


@pytest.mark.parametrize("path", SHADERS, ids=lambda path: path.name)
def test_a_damaged_shader_is_read_or_refused(path, tmp_path):
    binary, r = compiled(path.suffix[1:], path.read_text(), tmp_path), random.Random(path.name)
    for input in [binary, *(damaged(binary, r) for _ in range(40))]:
        assert "at word" in (refusal(input) or "at word")


@pytest.mark.skipif(IS_RELEASE_19, reason="MLIR 19 has no op that reads or samples an image")
@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("vec4(imageLoad(signed_texels, ivec2(1)))", None),
        ("vec4(imageLoad(unsigned_texels, ivec2(1)))", None),
        ("textureLod(colors, vec2(0), 1)", None),
        ("textureOffset(colors, vec2(0), ivec2(1))", "the image operand ConstOffset"),
    ],
)
def test_image_operands(expression, cause, tmp_path):
    source = f"""#version 450
    layout(binding = 0, r32i) uniform readonly iimage2D signed_texels;
    layout(binding = 1, r32ui) uniform readonly uimage2D unsigned_texels;
    layout(binding = 2) uniform sampler2D colors;
    layout(location = 0) out vec4 color;
    void main() {{ color = {expression}; }}"""
    error = refusal(compiled("frag", source, tmp_path))
    assert cause in error if cause else error is None


def nested(opening, closing, depth, width):
    levels = (
        f"!t{n + 1} = {opening}{', '.join([f'!t{n}'] * width)}{closing}" for n in range(depth)
    )
    return "\n".join(["!t0 = f32", *levels, f"!top = !t{depth}\n"])


@pytest.mark.parametrize(
    ("types", "limit"),
    [
        (nested("!spirv.struct<(", ")>", 40, 2), "1048576 parts"),
        (nested("!spirv.array<1 x ", ">", 20_000, 1), "1024 levels"),
    ],
    ids=["shared", "deep"],
)
def test_limits_on_spirv_types(types, limit):
    variable = "spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(!top)>, StorageBuffer>"
    triple = "#spirv.vce<v1.3, [Shader], []>"
    module = parse(f"{types} spirv.module Logical GLSL450 requires {triple} {{ {variable} }}")
    for call in [spirvane.layout, spirvane.serialize]:
        with pytest.raises(spirvane.Error, match=limit):
            call(module)
    for name in ["decorate-spirv-composite-type-layout", "spirvane-decorate-layout"]:
        with pytest.raises(ir.MLIRError, match=limit):
            spirvane.parse_pipeline(f"builtin.module({name})", module.context).run(module.operation)


@pytest.mark.parametrize(
    ("types", "parameter"),
    [
        (nested("tuple<", ">", 40, 2), "tensor<2xf32, !top>"),
        (nested("tuple<", ">", 40, 2), "memref<2xf32, {space = [!top]}>"),
        (nested("!llvm.struct<(", ")>", 40, 2), "!top"),
    ],
    ids=["encoding", "space", "llvm"],
)
def test_limits_on_other_types(types, parameter):
    module = parse(f"{types} func.func private @f({parameter})")
    passes = spirvane.parse_pipeline(
        "builtin.module(map-memref-spirv-storage-class)", module.context
    )
    with pytest.raises(ir.MLIRError, match="1048576 parts"):
        passes.run(module.operation)
