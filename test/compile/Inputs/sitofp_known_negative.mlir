// Converts integers that a driver can prove to be negative, and reads the floats' bits.
// Right: each is rounded to f8E4M3FNUZ, and `exponent` has the exponent field of the f32.
gpu.module @kernels {
  func.func @at_most(%x: i32, %bound: i32) -> i32 {
    %least = arith.minsi %x, %bound : i32
    return %least : i32
  }

  gpu.func @main(%in: memref<4xi32>, %out: memref<4x4xf32>, %exponent: memref<4xi32>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %x = memref.load %in[%i] : memref<4xi32>
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %minus5 = arith.constant -5 : i32

    %least = func.call @at_most(%x, %minus5) : (i32, i32) -> i32
    %a8 = arith.sitofp %least : i32 to f8E4M3FNUZ
    %a = arith.extf %a8 : f8E4M3FNUZ to f32
    memref.store %a, %out[%i, %c0] : memref<4x4xf32>

    %byte = arith.trunci %x : i32 to i8
    %minus16 = arith.constant -16 : i8
    %set = arith.ori %byte, %minus16 : i8
    %b8 = arith.sitofp %set : i8 to f8E4M3FNUZ
    %b = arith.extf %b8 : f8E4M3FNUZ to f32
    memref.store %b, %out[%i, %c1] : memref<4x4xf32>

    %pair = vector.broadcast %x : i32 to vector<2xi32>
    %bounds = arith.constant dense<[7, -3]> : vector<2xi32>
    %lanes = arith.minsi %pair, %bounds : vector<2xi32>
    %c8 = arith.sitofp %lanes : vector<2xi32> to vector<2xf8E4M3FNUZ>
    %c = arith.extf %c8 : vector<2xf8E4M3FNUZ> to vector<2xf32>
    vector.store %c, %out[%i, %c2] : memref<4x4xf32>, vector<2xf32>

    %greatest = arith.maxui %x, %minus5 : i32
    %float = arith.sitofp %greatest : i32 to f32
    %magnitude = math.absf %float : f32
    %bits = arith.bitcast %magnitude : f32 to i32
    %c23 = arith.constant 23 : i32
    %field = arith.shrui %bits, %c23 : i32
    memref.store %field, %exponent[%i] : memref<4xi32>
    gpu.return
  }
}
