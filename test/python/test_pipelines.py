"""Textual pipelines, in which our passes' names mean our passes."""

import pytest
import spirvane
from host import ir, parse

# Upstream's pass leaves `assign`, so only ours can have lowered it.
SOURCE = """module attributes {spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader, Int64], []>, #spirv.resource_limits<>>} {
  func.func @f(%m: memref<4xi32>, %i: index, %v: i32) -> i32 {
    %dead = arith.addi %v, %v : i32
    %r = memref.atomic_rmw assign %v, %m[%i] : (i32, memref<4xi32>) -> i32
    return %r : i32
  }
}"""
MAP, CONVERT = "map-memref-spirv-storage-class", "convert-memref-to-spirv"


@pytest.mark.parametrize(
    ("pipeline", "index"),
    [
        (f"builtin.module({MAP},{CONVERT},cse)", "i32"),
        (f"any({MAP},any({CONVERT}{{use-64bit-index}}),cse)", "i64"),
        (
            f"""builtin.module(
              func.func( {MAP} {{ client-api="vulkan" }}, canonicalize{{max-iterations=1}} ) ,
              func.func({CONVERT}{{bool-num-bits=8 use-64bit-index=true}})
            )""",
            "i64",
        ),
    ],
)
def test_our_passes_run_among_the_hosts(pipeline, index):
    module = parse(SOURCE)
    with module.context:
        spirvane.parse_pipeline(pipeline).run(module.operation)
    assert "spirv.AtomicExchange" in str(module)
    assert f"index to {index}" in str(module)
    assert "arith.addi" not in str(module)


def test_anchors_hold():
    module = parse(SOURCE)
    pipeline = f"builtin.module(gpu.module({MAP},{CONVERT}))"
    spirvane.parse_pipeline(pipeline, context=module.context).run(module.operation)
    assert str(module) == str(parse(SOURCE))


@pytest.mark.parametrize(
    ("pipeline", "cause"),
    [
        (CONVERT, "must be wrapped"),
        ("builtin.module(no-such-pass)", "no-such-pass"),
        (f"builtin.module({CONVERT}{{bits=8}})", "no option 'bits'; it has bool-num-bits"),
        (f"builtin.module({CONVERT}{{explain=maybe}})", "maybe. is of the wrong type .* explain"),
        (f"builtin.module({MAP}{{client-api=métal}})", "métal"),
        (f"builtin.module({CONVERT}{{)", "never closed"),
        (f"builtin.module({CONVERT}{{}}cse)", "expected ','"),
        ("builtin.module(func.func(cse)", "never closed"),
        ("builtin.module(cse),builtin.module(cse)", "closes nothing"),
        ("builtin.module(func.func(cse)cse)", "expected ','"),
        ("builtin.module((cse))", "must follow an op's name"),
        ("builtin.module(cse func.func(cse))", "must follow an op's name"),
        ("any(" * 100_000 + ")" * 100_000, "at most 256 levels"),
        (f"builtin.module(inline{{default-pipeline={CONVERT}}})", "move it out"),
    ],
    ids=lambda text: text[:40],
)
def test_faults_are_named(pipeline, cause):
    with pytest.raises(spirvane.Error, match=cause):
        spirvane.parse_pipeline(pipeline, ir.Context())


def test_a_context_is_needed():
    with pytest.raises(ValueError, match="give a context"):
        spirvane.parse_pipeline("builtin.module(cse)")


def test_errors_from_other_threads_keep_their_text():
    functions = "".join(f"func.func private @f{n}(memref<4xf32, 77>)\n" for n in range(64))
    module = parse(functions)
    text = "builtin.module(func.func(map-memref-spirv-storage-class))"
    with pytest.raises(ir.MLIRError, match="failed to legalize memory space"):
        spirvane.parse_pipeline(text, context=module.context).run(module.operation)
