"""Every test kernel compiles in these bindings, to a binary and through the dialect."""

import subprocess

import pytest
import spirvane
from host import ROOT, PassManager, ir, parse_or_skip

KERNELS = sorted((ROOT / "test/compile/Inputs").glob("*.mlir"))
BEYOND_THE_DIALECT = {"broadcast_first_by_ballot"}


def validate(binary, reflection):
    command = ["spirv-val", "--target-env", f"vulkan{reflection['vulkan_version']}", "-"]
    subprocess.run(command, input=binary, check=True)


@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
def test_kernel(path):
    module = parse_or_skip(path)
    compiled = spirvane.compile(module)
    validate(compiled.binary, compiled.reflection)

    passes = PassManager(context=module.context)
    spirvane.add_pass(passes, "spirvane-vulkan-pipeline")
    if path.stem in BEYOND_THE_DIALECT:
        with pytest.raises(ir.MLIRError, match="compile to a binary"):
            passes.run(module.operation)
    else:
        passes.run(module.operation)
        validate(spirvane.serialize(module), compiled.reflection)


def test_options():
    source = """gpu.module @kernels {
      gpu.func @main(%m: memref<f64>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
        %x = memref.load %m[] : memref<f64>
        %y = arith.mulf %x, %x : f64
        memref.store %y, %m[] : memref<f64>
        gpu.return
      }
    }"""
    module = ir.Module.parse(source, ir.Context())
    with pytest.raises(ir.MLIRError, match=r"'arith\.mulf'.*Float64"):
        spirvane.compile(module)
    listings = [
        subprocess.check_output(
            ["spirv-dis", "-"],
            input=spirvane.compile(module, target="vulkan1.2+float64", fast_math=is_fast).binary,
        )
        for is_fast in (False, True)
    ]
    assert [b"NoContraction" in listing for listing in listings] == [True, False]


def test_opt_level():
    source = """gpu.module @kernels {
      gpu.func @main(%m: memref<4xi8>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
        %zero = arith.constant 0 : index
        %x = arith.constant dense<[1, 2, 3, 4]> : vector<4xi8>
        vector.store %x, %m[%zero] : memref<4xi8>, vector<4xi8>
        gpu.return
      }
    }"""
    module = ir.Module.parse(source, ir.Context())
    wide, plain = spirvane.compile(module), spirvane.compile(module, opt_level=0)
    assert wide.reflection == plain.reflection
    assert "Atomic" not in str(spirvane.deserialize(wide.binary, module.context))
    assert "Atomic" in str(spirvane.deserialize(plain.binary, module.context))
