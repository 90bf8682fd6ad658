// A use of a specialized size that would give an invalid binary, or freeze the size, is an error.
// REQUIRES: host-opt
// RUN: spirvane translate --no-implicit-module --serialize-spirv --split-input-file --verify-diagnostics %s -o /dev/null

// A composite constant has one operand for each lane.
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.SpecConstant @n spec_id(0) = 4 : i32
  spirv.func @size() -> vector<3xi32> "None" attributes {spirvane.workgroup_size} {
    %x = spirv.mlir.referenceof @n : i32
    %yz = spirv.Constant dense<1> : vector<2xi32>
    // expected-error @+1 {{it computes a size, but no specialization constant can do it}}
    %xyz = spirv.CompositeConstruct %x, %yz : (i32, vector<2xi32>) -> vector<3xi32>
    spirv.ReturnValue %xyz : vector<3xi32>
  }
}

// -----

// No result is both one integer and three.
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.SpecConstant @n spec_id(0) = 4 : i32
  // expected-error @+1 {{returns an integer, or three for spirvane.workgroup_size}}
  spirv.func @size() -> i32 "None" attributes {spirvane.size = 1000001 : i32, spirvane.workgroup_size} {
    %n = spirv.mlir.referenceof @n : i32
    spirv.ReturnValue %n : i32
  }
}

// -----

// A pointer's stride is a literal.
!row = !spirv.ptr<!spirv.array<1000001 x f32, stride=4>, StorageBuffer>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, VariablePointers], []> {
  spirv.SpecConstant @n spec_id(0) = 4 : i32
  spirv.func @size() -> i32 "None" attributes {spirvane.size = 1000001 : i32} {
    %n = spirv.mlir.referenceof @n : i32
    spirv.ReturnValue %n : i32
  }
  spirv.func @step(%row: !row, %i: i32) "None" {
    // expected-error @+1 {{depends on a specialized size}}
    %next = spirv.PtrAccessChain %row[%i] : !row, i32 -> !row
    spirv.Return
  }
}
