// Arithmetic on f64 constants is done by the compiler, and a power may have an i64 exponent.
gpu.module @m {
  gpu.func @main(%in: memref<f32>, %n: memref<i64>, %out: memref<5xf32>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
    %c0 = arith.constant 0 : index
    %x = memref.load %in[] : memref<f32>
    %width = arith.constant 64 : i64
    %real = arith.sitofp %width : i64 to f64
    %root = math.sqrt %real : f64
    %one = arith.constant 1.0 : f64
    %inverse = arith.divf %one, %root : f64
    %scale = arith.truncf %inverse : f64 to f32

    // The f32 that is nearest to -0.1 is below the f64 that is.
    %tenth = arith.constant -0.1 : f64
    %near = arith.truncf %tenth : f64 to f32
    %wide = arith.extf %near : f32 to f64
    %is_below = arith.cmpf olt, %wide, %tenth : f64
    %flag = arith.uitofp %is_below : i1 to f32

    %three = arith.constant -3 : i64
    %cube = math.fpowi %x, %three : f32, i64
    %huge = memref.load %n[] : memref<i64>
    %vanished = math.fpowi %x, %huge : f32, i64
    %minus_one = arith.constant -1.0 : f32
    %parity = math.fpowi %minus_one, %huge : f32, i64
    %all = vector.from_elements %scale, %flag, %cube, %vanished, %parity : vector<5xf32>
    vector.store %all, %out[%c0] : memref<5xf32>, vector<5xf32>
    gpu.return
  }
}
