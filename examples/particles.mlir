// Two buffers with no offsets yet. Try: spirvane layout examples/particles.mlir
!particle = !spirv.struct<Particle, (vector<3xf32>, f32, vector<2xf32>)>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.GlobalVariable @camera bind(0, 0)
      : !spirv.ptr<!spirv.struct<(f32, !spirv.matrix<3 x vector<3xf32>>)>, Uniform>
  spirv.GlobalVariable @particles bind(0, 1)
      : !spirv.ptr<!spirv.struct<(i32, !spirv.rtarray<!particle>)>, StorageBuffer>
}
