"""A launch past a limit of the device is worked around, or is refused with its cause."""

import json
import subprocess

import numpy as np
from running import assert_same, main, refuse, run

profile = json.loads(subprocess.check_output(["spirvane", "devices", "--profile", "0"]))
LIMITS = profile["capabilities"]["device"]["properties"]["all"]["limits"]


def launch(groups, threads, body="", attributions=""):
    """Returns a program in which each invocation stores its id plus the count of workgroups."""
    return f"""func.func @main(%n: index) -> memref<?xindex> {{
      %one = arith.constant 1 : index
      %many = arith.constant 70000 : index
      %huge = arith.constant 5000 : index
      %count = arith.muli {groups}, {threads} : index
      %out = memref.alloc(%count) : memref<?xindex>
      gpu.launch blocks(%x, %y, %z) in (%gx = %one, %gy = {groups}, %gz = %one)
          threads(%i, %j, %k) in (%bx = %one, %by = {threads}, %bz = %one) {attributions} {{
        %id = gpu.global_id y
        %sum = arith.addi %id, %gy : index
        memref.store %sum, %out[%id] : memref<?xindex>
        {body}
        gpu.terminator
      }}
      return %out : memref<?xindex>
    }}"""


def test_too_many_workgroups_are_dispatched_in_parts():
    assert_same(run(launch("%many", "%one"), 0)[0], np.arange(70000) + 70000)
    shared = launch("%n", "%one", "gpu.barrier", "workgroup(%s : memref<4xf32, 3>)")
    assert_same(run(shared, 140000)[0], np.arange(140000) + 140000)
    assert run(shared, 0)[0].shape == (0,)


def test_a_workgroup_of_any_size():
    assert_same(run(launch("%one", "%huge"), 0)[0], np.arange(5000) + 1)
    assert_same(run(launch("%n", "%n"), 70)[0], np.arange(4900) + 70)
    refuse("launch a constant number of threads", launch("%one", "%n", "gpu.barrier"), 4)
    refuse("this kernel has 5000 invocations", launch("%one", "%huge", "gpu.barrier"), 0)


def test_too_much_shared_memory():
    ty = "memref<1000000xindex, 3>"
    source = launch("%one", "%one", f"memref.store %id, %s[%id] : {ty}", f"workgroup(%s : {ty})")
    refuse("4000000 bytes of shared memory", source, 0)


def test_a_buffer_too_large_to_bind_goes_by_its_address():
    count = LIMITS["maxStorageBufferRange"] // 4 + 1000
    source = f"""func.func @main() -> i32 {{
      %all = memref.alloc() : memref<{count}xi32>
      %end = memref.subview %all[{count - 8}] [8] [1]
          : memref<{count}xi32> to memref<8xi32, strided<[1], offset: {count - 8}>>
      %seven = arith.constant 7 : i32
      linalg.fill ins(%seven : i32) outs(%end : memref<8xi32, strided<[1], offset: {count - 8}>>)
      %last = affine.load %all[{count - 1}] : memref<{count}xi32>
      return %last : i32
    }}"""
    assert_same(run(source)[0], np.int32(7))


def test_more_numbers_than_push_constants_hold():
    names = [f"%a{number}" for number in range(80)]
    sums = "".join(f"%s{n + 1} = arith.addi %s{n}, {name} : i64\n" for n, name in enumerate(names))
    source = f"""func.func @main({", ".join(f"{name}: i64" for name in names)}) -> memref<i64> {{
      %out = memref.alloc() : memref<i64>
      linalg.map outs(%out : memref<i64>) (%old: i64) {{
        %s0 = arith.constant 0 : i64
        {sums} linalg.yield %s80 : i64
      }}
      return %out : memref<i64>
    }}"""
    numbers = [2**40 + number for number in range(80)]
    assert_same(run(source, *numbers)[0], sum(numbers))


def test_exhausted_memory():
    refuse("no memory for a buffer of", launch("%n", "%huge"), 2**31 - 1)


def test_two_arguments_from_a_view_that_cannot_be_bound():
    source = """!part = memref<2xi32, strided<[1]>>
    module attributes {gpu.container_module} {
      gpu.module @kernels {
        gpu.func @mark(%part: !part, %whole: memref<4xi32>) kernel {
          %i = gpu.thread_id x
          %three = arith.constant 3 : index
          %one = arith.constant 1 : i32
          memref.store %one, %part[%i] : !part
          memref.store %one, %whole[%three] : memref<4xi32>
          gpu.return
        }
      }
      func.func @main(%bytes: memref<20xi8>) {
        %c1 = arith.constant 1 : index
        %c4 = arith.constant 4 : index
        %whole = memref.view %bytes[%c4][] : memref<20xi8> to memref<4xi32>
        %part = memref.subview %whole[0] [2] [1] : memref<4xi32> to !part
        gpu.launch_func @kernels::@mark blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
            args(%part : !part, %whole : memref<4xi32>)
        return
      }
    }"""
    assert run(source, np.zeros(20, np.int8))[0].view(np.int32).tolist() == [0, 1, 0, 0, 1]


def test_a_dynamic_count_of_threads_must_be_the_declared_one():
    source = """module attributes {gpu.container_module} {
      gpu.module @kernels {
        gpu.func @idle() kernel attributes {known_block_size = array<i32: 8, 1, 1>} { gpu.return }
      }
      func.func @main(%n: index) {
        %c1 = arith.constant 1 : index
        gpu.launch_func @kernels::@idle blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1)
        return
      }
    }"""
    run(source, 8)
    refuse("the workgroups of [8, 1, 1]", source, 2)


def test_host_code_that_runs_as_a_kernel_is_checked():
    source = """func.func @main(%m: memref<8xi32>, %i: index) -> vector<4xi32> {
      %v = vector.load %m[%i] : memref<8xi32>, vector<4xi32>
      return %v : vector<4xi32>
    }"""
    refuse("index 8 is outside", source, np.zeros(8, np.int32), 6)


main(globals())
