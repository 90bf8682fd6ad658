// What cannot be lowered is an error at the op, with the cause.
// RUN: mlir-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(spirvane-lower-memref)'

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f(%n: index) {
    // expected-error @below {{workgroup memory needs a static size}}
    %0 = memref.alloc(%n) : memref<?xf32, 3>
    return
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f(%m: memref<f64>) {
    %x = memref.load %m[] : memref<f64>
    // expected-error @below {{computing with f64 needs the capability Float64}}
    %0 = arith.addf %x, %x : f64
    return
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f(%m: memref<f32, 4>, %x: f32) {
    // expected-error @below {{Uniform memory is read-only}}
    memref.store %x, %m[] : memref<f32, 4>
    return
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f() {
    // expected-error @below {{tf32 has no agreed form in memory; store it as f32}}
    %0 = memref.alloca() : memref<4xtf32>
    return
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f() {
    // expected-error @below {{past what a 32-bit index reaches}}
    %0 = memref.alloca() : memref<4294967296xf32>
    return
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f(%m: memref<f32>) {
    // expected-error @below {{it has no form in SPIR-V}}
    %0 = memref.extract_aligned_pointer_as_index %m : memref<f32> -> index
    return
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f(%m: memref<8xi8>, %x: i32) {
    %c2 = arith.constant 2 : index
    %0 = memref.view %m[%c2][] : memref<8xi8> to memref<i32>
    // expected-error @below {{a byte shift that is a multiple of 4}}
    %1 = memref.atomic_rmw addi %x, %0[] : (i32, memref<i32>) -> i32
    return
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f() {
    // expected-error @below {{SPIR-V has no recursion}}
    func.call @f() : () -> ()
    return
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f() -> memref<f32> {
    %0 = memref.alloca() : memref<f32>
    // expected-error @below {{allocate it outside}}
    return %0 : memref<f32>
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f(%first: memref<f32, #spirv.storage_class<Function>>, %again: i1) {
    cf.br ^loop(%first : memref<f32, #spirv.storage_class<Function>>)
  ^loop(%previous: memref<f32, #spirv.storage_class<Function>>):
    %new = memref.alloca() : memref<f32, #spirv.storage_class<Function>>
    // expected-error @below {{allocate it outside}}
    cf.cond_br %again, ^loop(%new : memref<f32, #spirv.storage_class<Function>>), ^end
  ^end:
    return
  }

  // Within one iteration, the memory may be passed on.
  func.func @g(%again: i1) {
    cf.br ^loop
  ^loop:
    %new = memref.alloca() : memref<f32>
    cf.br ^latch(%new : memref<f32>)
  ^latch(%same: memref<f32>):
    cf.cond_br %again, ^loop, ^end
  ^end:
    return
  }
}
