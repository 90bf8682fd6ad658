"""Programs of `linalg` and `tensor` ops compute what NumPy does."""

import numpy as np
from running import assert_same, main, refuse, run

random = np.random.default_rng(0)


def floats(*shape):
    return random.normal(size=shape).astype(np.float32)


def test_reductions_over_any_dimensions():
    x = floats(5, 7, 300)
    for axes, kept in [([0], "7x300x"), ([1], "5x300x"), ([0, 2], "7x"), ([0, 1, 2], "")]:
        source = f"""func.func @main(%x: tensor<5x7x300xf32>) -> tensor<{kept}f32> {{
          %ones = arith.constant dense<1.0> : tensor<{kept}f32>
          %sum = linalg.reduce {{ arith.addf }} ins(%x : tensor<5x7x300xf32>)
              outs(%ones : tensor<{kept}f32>) dimensions = {axes}
          return %sum : tensor<{kept}f32>
        }}"""
        assert_same(run(source, x)[0], 1 + x.sum(tuple(axes)), 1e-4)


def test_softmax_concat_pad_and_a_sliced_result():
    x = floats(3, 8)
    source = """func.func @main(%x: tensor<?x8xf32>) -> (tensor<?x11xf32>, tensor<2x3xf32>) {
      %soft = linalg.softmax dimension(1) ins(%x : tensor<?x8xf32>) outs(%x : tensor<?x8xf32>)
          -> tensor<?x8xf32>
      %twice = arith.addf %x, %x : tensor<?x8xf32>
      %both = tensor.concat dim(0) %soft, %twice
          : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
      %nine = arith.constant 9.0 : f32
      %padded = tensor.pad %both low[0, 1] high[1, 2] {
      ^bb0(%i: index, %j: index):
        tensor.yield %nine : f32
      } : tensor<?x8xf32> to tensor<?x11xf32>
      %part = tensor.extract_slice %x[1, 1] [2, 3] [1, 2] : tensor<?x8xf32> to tensor<2x3xf32>
      return %padded, %part : tensor<?x11xf32>, tensor<2x3xf32>
    }"""
    both = np.concatenate([np.exp(x) / np.exp(x).sum(1, keepdims=True), 2 * x])
    padded, part = run(source, x)
    assert_same(padded, np.pad(both, [(0, 1), (1, 2)], constant_values=9), 1e-5)
    assert_same(part, x[1:3, 1:7:2])


def test_packing():
    x = floats(4, 6)
    source = """func.func @main(%x: tensor<4x6xf32>) -> (tensor<2x2x2x3xf32>, tensor<4x6xf32>) {
      %room = tensor.empty() : tensor<2x2x2x3xf32>
      %packed = linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %room
          : tensor<4x6xf32> -> tensor<2x2x2x3xf32>
      %negated = arith.negf %packed : tensor<2x2x2x3xf32>
      %back = linalg.unpack %negated inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %x
          : tensor<2x2x2x3xf32> -> tensor<4x6xf32>
      return %packed, %back : tensor<2x2x2x3xf32>, tensor<4x6xf32>
    }"""
    packed, back = run(source, x)
    assert_same(packed, x.reshape(2, 2, 2, 3).transpose(0, 2, 1, 3))
    assert_same(back, -x)


def test_an_empty_batch():
    source = """func.func @main(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
      %y = math.exp %x : tensor<?x4xf32>
      return %y : tensor<?x4xf32>
    }"""
    assert_same(run(source, floats(0, 4))[0], floats(0, 4))


SCHEDULED = """module attributes {transform.with_named_sequence} {
  func.func @main(%a: memref<8x16xf32>, %b: memref<16x8xf32>, %c: memref<8x8xf32>) {
    linalg.matmul ins(%a, %b : memref<8x16xf32>, memref<16x8xf32>) outs(%c : memref<8x8xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %tile, %blocks = transform.structured.tile_using_forall %product tile_sizes [4, 4]
        (mapping = [#gpu.block<y>, #gpu.block<x>])
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %point, %threads = transform.structured.tile_using_forall %tile tile_sizes [1, 1]
        (mapping = [#gpu.thread<y>, #gpu.thread<x>])
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %function = transform.structured.match ops{["func.func"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %launch = transform.gpu.map_forall_to_blocks %function generate_gpu_launch
        : (!transform.any_op) -> !transform.any_op
    transform.gpu.map_nested_forall_to_threads %launch block_dims = [4, 4, 1]
        : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}"""


def test_a_module_that_carries_its_schedule():
    a, b, c = floats(8, 16), floats(16, 8), floats(8, 8)
    assert_same(run(SCHEDULED, a, b, c)[0], a @ b + c, 1e-5)
    refuse("'linalg.add'", SCHEDULED.replace("matmul ins", "add ins"), a, b, c)
    refuse("@__transform_main", SCHEDULED.replace("__transform_main", "other"), a, b, c)


def test_a_loop_in_a_body_is_not_one_of_the_op():
    source = """func.func @main(%counts: memref<4xindex>, %marks: memref<4x4xi32>) {
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i32
      linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
          ins(%counts : memref<4xindex>) {
      ^bb0(%count: index):
        %i = linalg.index 0 : index
        LOOP { memref.store %one, %marks[%i, %j] : memref<4x4xi32> }
        linalg.yield
      }
      return
    }"""
    wanted = np.int32([[0, 0, 0, 0], [0, 1, 0, 0], [0, 1, 1, 0], [0, 1, 1, 1]])
    for loop in [
        "scf.for %j = %c1 to %count step %c1",
        "scf.parallel (%j) = (%c1) to (%count) step (%c1)",
    ]:
        assert_same(run(source.replace("LOOP", loop), np.arange(1, 5), 0 * wanted)[0], wanted)


def test_a_loaded_global_keeps_its_value():
    source = """ml_program.global private mutable @state(dense<3> : tensor<i32>) : tensor<i32>
    func.func @main() -> (tensor<i32>, tensor<i32>) {
      %old = ml_program.global_load @state : tensor<i32>
      %square = arith.muli %old, %old : tensor<i32>
      ml_program.global_store @state = %square : tensor<i32>
      %new = ml_program.global_load @state : tensor<i32>
      return %old, %new : tensor<i32>, tensor<i32>
    }"""
    assert run(source) == [3, 9]


main(globals())
