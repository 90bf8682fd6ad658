// A size or an instruction that cannot be written as it is said is an error.
// REQUIRES: host-opt
// RUN: spirvane translate --no-implicit-module --serialize-spirv --split-input-file --verify-diagnostics %s -o /dev/null

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.SpecConstant @n spec_id(0) = 4 : i32
  spirv.func @size() -> i32 "None" attributes {spirvane.size = 1000001 : i32} {
    %n = spirv.mlir.referenceof @n : i32
    // expected-error @+1 {{it computes a size, but no specialization constant can do it}}
    %bits = spirv.BitCount %n : i32
    spirv.ReturnValue %bits : i32
  }
}

// -----

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.func @size() -> i32 "None" attributes {spirvane.size = 1000001 : i32} {
    // expected-error @+1 {{it uses the size 1000001 before the function}}
    %array = spirv.Undef : !spirv.array<1000001 x i32>
    %n = spirv.CompositeExtract %array[0 : i32] : !spirv.array<1000001 x i32>
    spirv.ReturnValue %n : i32
  }
}

// -----

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  // expected-error @+1 {{a size's function takes nothing}}
  spirv.func @size(%n: i32) -> i32 "None" attributes {spirvane.size = 1000001 : i32} {
    spirv.ReturnValue %n : i32
  }
}

// -----

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  // expected-error @+1 {{OpLabel is no instruction to import}}
  spirv.func @label() "None" attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "spirvane.OpLabel", linkage_type = <Import>>}
}
