// What has no form as lanes is an error at the op, with the cause.
// RUN: mlir-opt %s --verify-diagnostics --pass-pipeline='builtin.module(spirvane-lower-memref)'

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f(%m: memref<4xf32>, %bytes: memref<4xi8>, %d: memref<f64>, %x: f32, %i: index) {
    // expected-error @below {{is scalable}}
    %0 = vector.broadcast %x : f32 to vector<[4]xf32>
    // expected-error @below {{have a fixed length}}
    %1 = vector.vscale
    // expected-error @below {{past the limit of 16384 lanes}}
    %2 = vector.broadcast %x : f32 to vector<4294967296x4294967296xf32>
    // expected-error @below {{integers of 1 to 128 bits}}
    %3 = arith.constant 1 : i129
    // expected-error @below {{floats of up to 64}}
    %4 = arith.extf %x : f32 to f128
    // expected-error @below {{use gpu.printf}}
    vector.print %x : f32

    %tile = vector.broadcast %x : f32 to vector<64x64xf32>
    // expected-error @below {{262144 products, past the limit of 131072}}
    %5 = vector.contract {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]
    } %tile, %tile, %tile : vector<64x64xf32>, vector<64x64xf32> into vector<64x64xf32>

    %pad = arith.constant 0 : i8
    // expected-error @below {{not made of the memref's elements}}
    %6 = vector.transfer_read %bytes[%i], %pad : memref<4xi8>, vector<1xi32>

    // expected-error @below {{2147483648 does not fit in a 32-bit index}}
    %7 = arith.constant dense<[0, 2147483648]> : vector<2xindex>
    %long = arith.constant -2147483649 : i64
    // expected-error @below {{-2147483649 does not fit in a 32-bit index}}
    %8 = arith.index_cast %long : i64 to index
    %ones = arith.constant dense<-1> : vector<2xi32>
    // expected-error @below {{4294967295 does not fit in a 32-bit index}}
    %9 = arith.index_castui %ones : vector<2xi32> to vector<2xindex>

    %double = memref.load %d[] : memref<f64>
    // expected-error @below {{computing with f64 needs the capability Float64}}
    %10 = math.sqrt %double : f64
    return
  }
}
