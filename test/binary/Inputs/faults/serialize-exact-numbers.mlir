// COMMAND: mlir-translate --test-spirv-roundtrip %s
// RIGHT: each number comes back with the same bits
// CHECK: 0x7FA00001 : f32
// CHECK: dense<[0xFE01, 1.000000e+00]> : vector<2xf16>
// CHECK: dense<[-128, 127]> : vector<2xsi8>
// CHECK: -1 : i64
// CHECK: 1.500000e+00 : bf16
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.func @k() "None" {
    %0 = spirv.Constant 0x7FA00001 : f32
    %1 = spirv.Constant dense<[0xFE01, 1.0]> : vector<2xf16>
    %2 = spirv.Constant dense<[-128, 127]> : vector<2xsi8>
    %3 = spirv.Constant 18446744073709551615 : ui64
    %4 = spirv.Constant 1.5 : bf16
    %all = spirv.CompositeConstruct %0, %1, %2, %3, %4 : (f32, vector<2xf16>, vector<2xsi8>, ui64, bf16)
        -> !spirv.struct<(f32, vector<2xf16>, vector<2xsi8>, ui64, bf16)>
    spirv.Return
  }
}
