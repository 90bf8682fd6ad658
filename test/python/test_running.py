"""Programs and kernels, called on NumPy arrays."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spirvane
from host import ROOT, parse, parse_or_skip

SAXPY = """gpu.module @kernels {
  gpu.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.global_id x
    %zero = arith.constant 0 : index
    %count = memref.dim %y, %zero : memref<?xf32>
    %is_inside = arith.cmpi ult, %i, %count : index
    scf.if %is_inside {
      %p = memref.load %x[%i] : memref<?xf32>
      %q = memref.load %y[%i] : memref<?xf32>
      %r = arith.mulf %a, %p : f32
      %s = arith.addf %r, %q : f32
      memref.store %s, %y[%i] : memref<?xf32>
    }
    gpu.return
  }
}"""
STATEFUL = """memref.global "private" @calls : memref<i32> = dense<0>
func.func @square(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.mulf %x, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @count(%by: i32) -> (i32, memref<i32>) {
  %calls = memref.get_global @calls : memref<i32>
  %old = memref.load %calls[] : memref<i32>
  %new = arith.addi %old, %by : i32
  memref.store %new, %calls[] : memref<i32>
  vector.print %new : i32
  return %old, %calls : i32, memref<i32>
}"""


def floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("test/programs/Inputs/*.mlir")), ids=lambda it: it.stem
)
def test_program(path):
    module, arrays = parse_or_skip(path), sorted(np.load(path.with_suffix(".npz")).items())
    before = str(module)
    results = spirvane.load(module).main(*(it for name, it in arrays if name.startswith("in")))
    wanted = [array for name, array in arrays if name.startswith("out")]
    for got, right in zip(results if len(wanted) > 1 else [results], wanted, strict=True):
        np.testing.assert_allclose(got, right, rtol=2e-4, atol=2e-4)
    assert str(module) == before


def test_a_kernel_writes_numpy_arrays_in_place():
    program, x, y = spirvane.load(parse(SAXPY)), floats(1, 2, 3, 4, 5), np.ones(10, np.float32)
    program.saxpy[2](2, x, y[::2])
    program.kernel[1, 1](0.5, x, x)
    assert (y.tolist(), x.tolist()) == ([3, 1, 5, 1, 7, 1, 9, 1, 11, 1], [1.5, 3, 4.5, 6, 5])
    assert program["kernels::saxpy"].workgroup_size == (4, 1, 1)


def test_device_arrays_persist_and_tensors_are_not_written():
    kernels, functions = spirvane.load(parse(SAXPY)), spirvane.load(parse(STATEFUL))
    x, y = (kernels.device.array(floats(1, 2, 3)) for _ in range(2))
    for _ in range(1000):
        kernels.saxpy[1](1.0, x, y)
    squares = functions.square(y)
    assert isinstance(squares, spirvane.Array) and (squares.shape, squares.dtype) == ((3,), "f4")
    assert np.asarray(y).tolist() == [1001, 2002, 3003]
    assert squares.numpy().tolist() == [1001**2, 2002**2, 3003**2]


def test_globals_persist_and_printing_goes_to_python(capsys):
    program = spirvane.load(parse(STATEFUL))
    assert [program.count(5), program.count(2)] == [(0, 5), (5, 7)]
    assert capsys.readouterr().out == "5\n7\n"


def test_a_result_is_an_array_of_its_own():
    source = """func.func @twice(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
      return %x, %x : tensor<2xf32>, tensor<2xf32>
    }"""
    kernels = spirvane.load(parse(SAXPY))
    x = kernels.device.array(floats(1, 2))
    first, second = spirvane.load(parse(source)).twice(x)
    kernels.saxpy[1](1, x, first)
    assert [it.numpy().tolist() for it in (x, first, second)] == [[1, 2], [2, 4], [1, 2]]


def test_threads_share_a_device():
    program = spirvane.load(parse(STATEFUL))
    with ThreadPoolExecutor(4) as pool:
        squares = pool.map(lambda n: program.square(np.full(9, n, np.float32))[8], range(200))
    assert [*squares] == [n * n for n in range(200)]


def test_faults_are_named():
    program, x = spirvane.load(parse(SAXPY), check=True), floats(1, 2)
    frozen = np.broadcast_to(x, 2)
    for arguments, cause in [
        ((1, x), r"takes 3 arguments \(f32, \?xf32, \?xf32\), and was given 2"),
        ((1, x, [1.0]), r"argument 2 of kernels::saxpy must be \?xf32, and is 1xf64"),
        ((1, "x", x), "argument 1: no kernel takes an array of str"),
        ((1, x.copy(), frozen), "argument 2 is written, so must be an array that can be"),
        ((1, x, x[1:]), "argument 2 is written, so must not overlap"),
        ((1, x, spirvane.Device().array(x)), "argument 2 of .* is on another device"),
        ((1, x[:1], x), "-:9:12: index 1 is outside dimension 0, of size 1"),
    ]:
        with pytest.raises(spirvane.Error, match=cause):
            program.saxpy[1](*arguments)
    with pytest.raises(spirvane.Error, match="workgroups along y"):
        program.saxpy[1, 2**31](1, x, x)
    with pytest.raises(AttributeError, match="it has kernels::saxpy"):
        _ = program.main
    with pytest.raises(spirvane.Error, match="no device 'abacus'"):
        spirvane.Device("abacus")


def test_a_binary_loads_with_no_mlir(tmp_path):
    compiled = spirvane.compile(parse(SAXPY), push_scalars=True)
    (tmp_path / "k.spv").write_bytes(compiled.binary)
    (tmp_path / "k.json").write_text(json.dumps(compiled.reflection))
    script = """import numpy as np, spirvane
y = np.ones(2, np.float32)
spirvane.load("k.spv", "k.json").saxpy[1](3, y.copy(), y)
print(y, "MLIR" in open("/proc/self/maps").read())"""
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "[4. 4.] False\n"


def test_a_reflection_of_the_first_release_loads():
    bindings = [
        {"argument": n, "set": 0, "binding": n, "kind": "storage", "size": size}
        for n, size in enumerate([4, None, None])
    ]
    shape = [
        {"argument": n, "quantity": "size", "dimension": 0, "offset": 4 * n - 4} for n in (1, 2)
    ]
    entry = {"name": "saxpy", "workgroup_size": [4, 1, 1], "bindings": bindings}
    entry["push_constants"] = {"size": 8, "arguments": [], "shape": shape}
    reflection = {
        "version": 1,
        "spirv_version": "1.3",
        "capabilities": ["Shader"],
        "extensions": [],
    }
    reflection |= {"vulkan_version": "1.1", "device_extensions": [], "device_features": []}
    binary, y = spirvane.compile(parse(SAXPY)).binary, floats(1, 2)
    program = spirvane.load(binary, reflection | {"entry_points": [entry]})
    program.saxpy[1](np.float32(3), y.copy(), y)
    assert y.tolist() == [4, 8]
    with pytest.raises(spirvane.Error, match="must have 4 bytes"):
        program.saxpy[1](3.0, y, y)
