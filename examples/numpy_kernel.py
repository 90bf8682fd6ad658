"""Builds a kernel with MLIR's Python bindings, compiles it, and runs it on NumPy arrays by Vulkan.

It needs `pip install numpy wgpu`, and either conda-forge's mlir-python-bindings or
iree-base-compiler. Its argument is the bindings' package: `mlir` or `iree.compiler`.
"""

import importlib
import sys
from typing import Any

import numpy as np
import wgpu

import spirvane

COUNT, WORKGROUP = 256, 64
ir = importlib.import_module(f"{sys.argv[1] if sys.argv[1:] else 'mlir'}.ir")


def op(name: str, *operands: object, result: object = None, **attributes: object) -> Any:
    made = ir.Operation.create(name, [result] if result else [], list(operands), attributes)
    return made.result if result else None


def build_kernel() -> Any:
    """y[i] = x[i] * x[i], where x holds bytes, which the target reads out of 32-bit words."""
    module = ir.Module.parse(f"""gpu.module @kernels {{
      gpu.func @square(%x: memref<{COUNT}xi8>, %y: memref<{COUNT}xi32>) kernel attributes {{
          spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [{WORKGROUP}, 1, 1]>
      }} {{ gpu.return }}
    }}""")
    kernel = module.body.operations[0].regions[0].blocks[0].operations[0]
    body = kernel.regions[0].blocks[0]
    (x, y), byte, word = body.arguments, ir.Type.parse("i8"), ir.Type.parse("i32")
    with ir.InsertionPoint.at_block_begin(body):
        along_x = ir.Attribute.parse("#gpu<dim x>")
        i = op("gpu.global_id", result=ir.IndexType.get(), dimension=along_x)
        wide = op("arith.extsi", op("memref.load", x, i, result=byte), result=word)
        op("memref.store", op("arith.muli", wide, wide, result=word), y, i)
    return module


def run(compiled: spirvane.Compiled, *arrays: Any) -> list[Any]:
    """Each array is bound where the reflection says that its argument goes."""
    (entry,) = compiled.reflection["entry_points"]
    device = wgpu.gpu.request_adapter_sync().request_device_sync()
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
    buffers = [device.create_buffer_with_data(data=array, usage=usage) for array in arrays]
    shader = device.create_shader_module(code=compiled.binary)
    stage = {"module": shader, "entry_point": entry["name"]}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    bindings = [
        {"binding": it["binding"], "resource": {"buffer": buffers[it["argument"]]}}
        for it in entry["bindings"]
    ]
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=bindings)
    encoder = device.create_command_encoder()
    dispatch = encoder.begin_compute_pass()
    dispatch.set_pipeline(pipeline)
    dispatch.set_bind_group(0, group)
    dispatch.dispatch_workgroups(COUNT // entry["workgroup_size"][0])
    dispatch.end()
    device.queue.submit([encoder.finish()])
    contents = map(device.queue.read_buffer, buffers)
    return [np.frombuffer(data, array.dtype) for data, array in zip(contents, arrays, strict=True)]


def main() -> None:
    with ir.Context(), ir.Location.unknown():
        compiled = spirvane.compile(build_kernel())
    x = np.arange(-128, 128).astype(np.int8)
    _, y = run(compiled, x, np.zeros(COUNT, np.int32))
    np.testing.assert_array_equal(y, x.astype(np.int32) ** 2)
    print(f"{x[:4]} squared is {y[:4]}")


main()
