// Push constants: an argument, then both sizes, then the offset and the stride.
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    gpu.func @main(%in: memref<?xi16, strided<[?], offset: ?>>, %add: memref<i32, 7>, %out: memref<?xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
      %i = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %n = memref.dim %out, %c0 : memref<?xi32>
      %rank = memref.rank %in : memref<?xi16, strided<[?], offset: ?>>
      %inside = arith.cmpi ult, %i, %n : index
      scf.if %inside {
        %v = memref.load %in[%i] : memref<?xi16, strided<[?], offset: ?>>
        %w = arith.extui %v : i16 to i32
        %a = memref.load %add[] : memref<i32, 7>
        %r = arith.index_cast %rank : index to i32
        %s = arith.addi %w, %a : i32
        %t = arith.addi %s, %r : i32
        memref.store %t, %out[%i] : memref<?xi32>
      }
      gpu.return
    }
  }
}
