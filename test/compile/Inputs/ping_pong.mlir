// Two buffers swap places in a while loop.
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    gpu.func @main(%a: memref<4xi32>, %b: memref<4xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
      %i = gpu.thread_id x
      %zero = arith.constant 0 : i4
      %one = arith.constant 1 : i4
      %three = arith.constant 3 : i4
      %r:3 = scf.while (%n = %zero, %x = %a, %y = %b) : (i4, memref<4xi32>, memref<4xi32>) -> (i4, memref<4xi32>, memref<4xi32>) {
        %more = arith.cmpi ne, %n, %three : i4
        scf.condition(%more) %n, %x, %y : i4, memref<4xi32>, memref<4xi32>
      } do {
      ^bb0(%n: i4, %from: memref<4xi32>, %to: memref<4xi32>):
        %v = memref.load %from[%i] : memref<4xi32>
        %d = arith.addi %v, %v : i32
        memref.store %d, %to[%i] : memref<4xi32>
        %next = arith.addi %n, %one : i4
        scf.yield %next, %to, %from : i4, memref<4xi32>, memref<4xi32>
      }
      gpu.return
    }
  }
}
