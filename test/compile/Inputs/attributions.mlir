// Workgroup and private attributions, and a function with two results that fills a caller's memory.
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    func.func @root(%to: memref<1xf32, #gpu.address_space<private>>, %v: f32, %i: index) -> (index, i8) {
      %c0 = arith.constant 0 : index
      %two = arith.constant -2 : i8
      %a = math.absf %v : f32
      memref.store %a, %to[%c0] : memref<1xf32, #gpu.address_space<private>>
      %j = affine.apply affine_map<(i) -> (3 - i)>(%i)
      return %j, %two : index, i8
    }
    gpu.func @main(%x: memref<4xf32>)
        workgroup(%shared: memref<4xf32, #gpu.address_space<workgroup>>)
        private(%own: memref<1xf32, #gpu.address_space<private>>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
      %i = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %v = memref.load %x[%i] : memref<4xf32>
      %j, %two = func.call @root(%own, %v, %i) : (memref<1xf32, #gpu.address_space<private>>, f32, index) -> (index, i8)
      %r = memref.load %own[%c0] : memref<1xf32, #gpu.address_space<private>>
      memref.store %r, %shared[%i] : memref<4xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %w = memref.load %shared[%j] : memref<4xf32, #gpu.address_space<workgroup>>
      %f = arith.sitofp %two : i8 to f32
      %p = arith.mulf %w, %f : f32
      memref.store %p, %x[%i] : memref<4xf32>
      gpu.return
    }
  }
}
