// Each row is the input, narrowed to another format and widened again.
gpu.module @m {
  gpu.func @main(%in: memref<4xf32>, %out: memref<6x4xf32>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
    %c0 = arith.constant 0 : index
    %x = vector.load %in[%c0] : memref<4xf32>, vector<4xf32>
    %r0 = ub.poison : vector<6x4xf32>
    %n0 = arith.truncf %x : vector<4xf32> to vector<4xtf32>
    %w0 = arith.extf %n0 : vector<4xtf32> to vector<4xf32>
    %r1 = vector.insert %w0, %r0[0] : vector<4xf32> into vector<6x4xf32>
    %n1 = arith.truncf %x : vector<4xf32> to vector<4xf6E2M3FN>
    %w1 = arith.extf %n1 : vector<4xf6E2M3FN> to vector<4xf32>
    %r2 = vector.insert %w1, %r1[1] : vector<4xf32> into vector<6x4xf32>
    %n2 = arith.truncf %x downward : vector<4xf32> to vector<4xf6E3M2FN>
    %w2 = arith.extf %n2 : vector<4xf6E3M2FN> to vector<4xf32>
    %r3 = vector.insert %w2, %r2[2] : vector<4xf32> into vector<6x4xf32>
    %n3 = arith.truncf %x : vector<4xf32> to vector<4xf4E2M1FN>
    %w3 = arith.extf %n3 : vector<4xf4E2M1FN> to vector<4xf32>
    %r4 = vector.insert %w3, %r3[3] : vector<4xf32> into vector<6x4xf32>
    %n4 = arith.truncf %x : vector<4xf32> to vector<4xf8E8M0FNU>
    %w4 = arith.extf %n4 : vector<4xf8E8M0FNU> to vector<4xf32>
    %r5 = vector.insert %w4, %r4[4] : vector<4xf32> into vector<6x4xf32>
    %n5 = arith.truncf %x upward : vector<4xf32> to vector<4xf8E8M0FNU>
    %w5 = arith.extf %n5 : vector<4xf8E8M0FNU> to vector<4xf32>
    %r6 = vector.insert %w5, %r5[5] : vector<4xf32> into vector<6x4xf32>
    vector.store %r6, %out[%c0, %c0] : memref<6x4xf32>, vector<6x4xf32>
    gpu.return
  }
}
