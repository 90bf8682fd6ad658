// Complex arithmetic, and a scalar argument.
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    gpu.func @main(%z: memref<4xcomplex<f32>>, %by: complex<f32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
      %i = gpu.thread_id x
      %v = memref.load %z[%i] : memref<4xcomplex<f32>>
      %one = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
      %p = complex.mul %v, %by : complex<f32>
      %s = complex.add %p, %one : complex<f32>
      memref.store %s, %z[%i] : memref<4xcomplex<f32>>
      gpu.return
    }
  }
}
