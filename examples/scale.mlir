// Dequantises one weight: out[row, column] = scale * weights[row, column].
// The target has no 8-bit storage, so the weights are read out of 32-bit words.
module attributes {
  spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>
} {
  func.func @scale(%weights: memref<16x64xi8>, %out: memref<16x64xf32>,
                   %scale: f32, %row: index, %column: index) {
    %weight = memref.load %weights[%row, %column] : memref<16x64xi8>
    %real = arith.sitofp %weight : i8 to f32
    %scaled = arith.mulf %real, %scale : f32
    memref.store %scaled, %out[%row, %column] : memref<16x64xf32>
    return
  }
}
