"""The installed package, in the bindings that $SPIRVANE_HOST names."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import spirvane
from host import HOST, IS_AFTER_RELEASE_22, ROOT, PassManager, ir, parse

TARGET = (
    "#spirv.target_env<#spirv.vce<v1.3, [Shader], [SPV_KHR_storage_buffer_storage_class]>, "
    "#spirv.resource_limits<>>"
)


def example(name):
    return parse((ROOT / "examples" / name).read_text())


def functions(body, count=1):
    each = (
        f"func.func @f{n}(%m: memref<4xi32>, %i: index, %v: i32) -> i32 "
        f"{{ {body} return %r : i32 }}"
        for n in range(count)
    )
    return parse(f"module attributes {{spirv.target_env = {TARGET}}} {{ {' '.join(each)} }}")


def lower(module):
    passes = PassManager("builtin.module", context=module.context)
    spirvane.add_pass(passes, "map-memref-spirv-storage-class", client_api="vulkan")
    spirvane.add_pass(passes, "convert-memref-to-spirv", bool_num_bits=8, use_64bit_index=False)
    passes.add("cse")
    passes.run(module.operation)
    return str(module)


def validate(binary):
    subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=binary, check=True)


def test_passes_change_the_live_module():
    module = functions("%r = memref.load %m[%i] : memref<4xi32>")
    text = lower(module)
    assert 'spirv.Load "StorageBuffer"' in text
    assert "memref.load" not in text


@pytest.mark.parametrize(
    ("kind", "op"), [("assign", "Exchange"), ("andi", "And"), ("maxs", "SMax"), ("minu", "UMin")]
)
def test_atomic_kinds_are_the_hosts(kind, op):
    body = f"%r = memref.atomic_rmw {kind} %v, %m[%i] : (i32, memref<4xi32>) -> i32"
    assert f"spirv.Atomic{op} " in lower(functions(body))


def test_atomics_name_their_memory_where_the_hosts_own_do():
    body = "%r = memref.atomic_rmw addi %v, %m[%i] : (i32, memref<4xi32>) -> i32"
    assert ("UniformMemory" in lower(functions(body))) == IS_AFTER_RELEASE_22


def test_explanations_are_remarks():
    module, remarks = functions("%r = memref.load %m[%i] : memref<4xi32>", 40), []

    def note(diagnostic):
        remarks.append((diagnostic.severity, diagnostic.message))
        return True

    pipeline = "builtin.module(func.func(convert-memref-to-spirv{explain}))"
    with module.context.attach_diagnostic_handler(note):
        spirvane.parse_pipeline(pipeline, module.context).run(module.operation)
    assert len(remarks) == 40
    assert remarks[0][0] == ir.DiagnosticSeverity.REMARK
    assert "run map-memref-spirv-storage-class first" in remarks[0][1]


def test_remarks_on_many_threads_fail_nothing():
    module = functions("%r = memref.load %m[%i] : memref<4xi32>", 400)
    pipeline = "builtin.module(func.func(convert-memref-to-spirv{explain}))"
    spirvane.parse_pipeline(pipeline, module.context).run(module.operation)
    assert str(module).count("memref.load") == 400


@pytest.mark.parametrize("lanes", [8, 16])
def test_long_vectors(lanes):
    memref = f"memref<4xvector<{lanes}xf32>, #spirv.storage_class<CrossWorkgroup>>"
    target = TARGET.replace("Shader", "Kernel, Addresses, Vector16")
    module = parse(f"""module attributes {{spirv.target_env = {target}}} {{
      func.func @f(%m: {memref}, %i: index) {{
        %x = memref.load %m[%i] : {memref}
        memref.store %x, %m[%i] : {memref}
        return
      }}
    }}""")
    # IREE neither parses such a pointer nor exports the function that makes one.
    pointer = f"!spirv.ptr<!spirv.array<4 x vector<{lanes}xf32>>, CrossWorkgroup>"
    assert ("memref.load" if HOST == "iree.compiler" else pointer) in lower(module)


def test_compile_leaves_its_input():
    module = example("saxpy.mlir")
    before = str(module)
    compiled = spirvane.compile(module)
    validate(compiled.binary)
    assert compiled.reflection["entry_points"][0]["name"] == "saxpy"
    assert str(module) == before


def test_the_pipeline_is_a_pass_too():
    module = example("saxpy.mlir")
    passes = PassManager(context=module.context)
    spirvane.add_pass(passes, "spirvane-vulkan-pipeline", target="vulkan1.1")
    passes.run(module.operation)
    validate(spirvane.serialize(module))
    reflection = json.loads(module.operation.attributes["spirvane.reflection"].value)
    assert reflection == spirvane.compile(example("saxpy.mlir")).reflection


def test_binaries_are_read_back():
    binary = spirvane.compile(example("saxpy.mlir")).binary
    module = spirvane.deserialize(bytearray(binary), ir.Context())
    assert isinstance(module, ir.Module)
    assert 'spirv.EntryPoint "GLCompute" @saxpy' in str(module)
    validate(spirvane.serialize(module.body.operations[0]))


def test_a_struct_is_renamed_if_the_context_has_its_name():
    module = example("particles.mlir")
    other = (ROOT / "examples/particles.mlir").read_text().replace("vector<2xf32>", "i32")
    read = spirvane.deserialize(spirvane.serialize(parse(other)), module.context)
    assert "struct<Particle_" in str(read)


def test_a_refused_option_leaves_the_manager():
    passes = PassManager("builtin.module", context=ir.Context())
    with pytest.raises(spirvane.Error, match="vulkan9"):
        spirvane.add_pass(passes, "spirvane-vulkan-pipeline", target="vulkan9")
    assert str(passes) == "builtin.module()"


def test_layout():
    module = example("particles.mlir")
    report = json.loads(spirvane.layout(module, rules="scalar", emit="json"))
    assert [member["offset"] for member in report["blocks"][0]["type"]["members"]] == [0, 4]
    passes = PassManager(context=module.context)
    spirvane.add_pass(passes, "spirvane-decorate-layout")
    passes.run(module.operation)
    assert "[16, ColMajor, MatrixStride=16]" in str(module)


def test_a_failed_pass_raises_the_hosts_error():
    module = parse("func.func private @f(memref<4xf32, 99>)")
    passes = PassManager(context=module.context)
    spirvane.add_pass(passes, "map-memref-spirv-storage-class")
    with pytest.raises(ir.MLIRError, match="failed to legalize memory space") as raised:
        passes.run(module.operation)
    assert raised.value.error_diagnostics
    with pytest.raises(ir.MLIRError, match="there is no kernel") as raised:
        spirvane.compile(module)
    assert raised.value.error_diagnostics


def test_a_pass_on_the_wrong_op_fails():
    module = functions("%r = memref.load %m[%i] : memref<4xi32>")
    passes = PassManager("func.func", context=module.context)
    spirvane.add_pass(passes, "decorate-spirv-composite-type-layout")
    with pytest.raises(ir.MLIRError, match=r"runs on 'builtin\.module', not on 'func\.func'"):
        passes.run(module.body.operations[0])


@pytest.mark.parametrize(
    ("error", "text", "name", "options"),
    [
        (ValueError, "no pass 'cse'; it has", "cse", {}),
        (
            TypeError,
            "no option 'bits'; it has bool_num_bits",
            "convert-memref-to-spirv",
            {"bits": 8},
        ),
        (TypeError, "of type int, not str", "convert-memref-to-spirv", {"bool_num_bits": "8"}),
        (spirvane.Error, "wrong type", "convert-memref-to-spirv", {"bool_num_bits": 2**40}),
        (spirvane.Error, "rules must be", "spirvane-decorate-layout", {"rules": "packed\0"}),
    ],
)
def test_wrong_names_and_options(error, text, name, options):
    context = ir.Context()
    with pytest.raises(error, match=text):
        spirvane.add_pass(PassManager(context=context), name, **options)


def test_wrong_objects():
    module = example("saxpy.mlir")
    with pytest.raises(TypeError, match="expected an MLIR PassManager, not Module"):
        spirvane.add_pass(module, "convert-memref-to-spirv")
    with pytest.raises(TypeError, match="expected an MLIR Operation, not str"):
        spirvane.compile(str(module))
    with pytest.raises(TypeError, match="expected an MLIR Context, not NoneType"):
        spirvane.deserialize(b"", None)
    with pytest.raises(spirvane.Error, match=r"expected a 'spirv\.module' op"):
        spirvane.serialize(module)
    with pytest.raises(spirvane.Error, match=r"at word 0: this is no SPIR-V binary"):
        spirvane.deserialize(b"", module.context)


def test_invalid_ir_is_refused():
    module = example("particles.mlir")
    with module.context, ir.Location.unknown(), ir.InsertionPoint(module.body):
        ir.Operation.create("spirv.module")
    with pytest.raises(spirvane.Error, match="requires one region"):
        spirvane.layout(module)


def test_many_contexts_and_threads():
    def work(_):
        binary = spirvane.compile(example("saxpy.mlir")).binary
        return binary, lower(functions("%r = memref.load %m[%i] : memref<4xi32>", 20))

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(work, range(40)))) == 1


def test_the_example_runs_on_vulkan():
    command = [sys.executable, ROOT / "examples/numpy_kernel.py", HOST]
    assert "[16384 16129 15876 15625]" in subprocess.check_output(command, text=True)


def test_an_error_says_who_must_act():
    with pytest.raises(spirvane.Error, match="^[^ ]*<binary>") as raised:
        spirvane.deserialize(b"not SPIR-V", parse("").context)
    assert raised.value.kind == "invalid"
