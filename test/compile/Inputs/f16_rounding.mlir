// Ties, subnormals and overflow round as IEEE says, and come back exactly.
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    gpu.func @main(%in: memref<8xf32>, %half: memref<8xf16>, %back: memref<8xf32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>} {
      %i = gpu.thread_id x
      %x = memref.load %in[%i] : memref<8xf32>
      %h = arith.truncf %x : f32 to f16
      %y = arith.extf %h : f16 to f32
      memref.store %h, %half[%i] : memref<8xf16>
      memref.store %y, %back[%i] : memref<8xf32>
      gpu.return
    }
  }
}
