// Memrefs of vectors, a mask with a passthru, masks of rank 0, unsigned lanes and a resource.
gpu.module @m {
  gpu.func @main(%rows: memref<3xvector<2xi32>>, %bytes: memref<4xui8>, %out: memref<5x4xi32>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %pad = arith.constant dense<[-1, -2]> : vector<2xi32>
    %tail = vector.transfer_read %rows[%c2], %pad : memref<3xvector<2xi32>>, vector<2x2xi32>
    %first = vector.load %rows[%c0] : memref<3xvector<2xi32>>, vector<2xi32>
    %twice = vector.broadcast %first : vector<2xi32> to vector<3x2xi32>
    vector.transfer_write %twice, %rows[%c2] : vector<3x2xi32>, memref<3xvector<2xi32>>
    %r0 = vector.shape_cast %tail : vector<2x2xi32> to vector<4xi32>

    %r1 = arith.constant dense_resource<table> : vector<4xi32>
    %places = arith.constant dense<[3, 2, 1000, 0]> : vector<4xindex>
    %own = arith.constant dense<[true, false, true, true]> : vector<4xi1>
    %outer = vector.create_mask %c2 : vector<4xi1>
    %gathered = vector.mask %outer {
      vector.gather %out[%c0, %c0][%places], %own, %r1 : memref<5x4xi32>, vector<4xindex>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    } : vector<4xi1> -> vector<4xi32>
    %zero = arith.constant 0 : i32
    %middle = arith.constant dense<[false, false, true, false]> : vector<4xi1>
    %r2 = vector.mask %middle, %gathered {
      vector.transfer_read %out[%c1, %c0], %zero : memref<5x4xi32>, vector<4xi32>
    } : vector<4xi1> -> vector<4xi32>

    %unsigned = vector.load %bytes[%c0] : memref<4xui8>, vector<4xui8>
    %most = vector.reduction <maxui>, %unsigned : vector<4xui8> into ui8
    %signless = builtin.unrealized_conversion_cast %most : ui8 to i8
    %greatest = arith.extui %signless : i8 to i32
    %none = vector.constant_mask [0] : vector<4xi1>
    %empty = vector.mask %none { vector.reduction <minsi>, %r0 : vector<4xi32> into i32 } : vector<4xi1> -> i32
    %on = vector.create_mask %c1 : vector<i1>
    %one = arith.extui %on : vector<i1> to vector<i32>
    %lone = vector.extract %one[] : i32 from vector<i32>
    %poison = vector.extract %r0[-1] : i32 from vector<4xi32>
    %mixed = vector.shuffle %r0, %r1 [-1, 5] : vector<4xi32>, vector<4xi32>
    %picked = vector.extract %mixed[1] : i32 from vector<2xi32>
    %r3 = vector.from_elements %greatest, %empty, %lone, %picked : vector<4xi32>

    // A vector of wide integers goes round a loop.
    %c5 = arith.constant 5 : index
    %long = arith.extsi %r0 : vector<4xi32> to vector<4xi64>
    %power = scf.for %i = %c0 to %c5 step %c1 iter_args(%x = %long) -> vector<4xi64> {
      %square = arith.muli %x, %x : vector<4xi64>
      scf.yield %square : vector<4xi64>
    }
    %halves = vector.bitcast %power : vector<4xi64> to vector<8xi32>
    %low, %r4 = vector.deinterleave %halves : vector<8xi32> -> vector<4xi32>

    %top = vector.shuffle %r0, %r1 [0, 1, 2, 3, 4, 5, 6, 7] : vector<4xi32>, vector<4xi32>
    %bottom = vector.shuffle %r2, %r3 [0, 1, 2, 3, 4, 5, 6, 7] : vector<4xi32>, vector<4xi32>
    %flat = vector.shuffle %top, %bottom [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] : vector<8xi32>, vector<8xi32>
    %square = vector.shape_cast %flat : vector<16xi32> to vector<4x4xi32>
    vector.store %square, %out[%c0, %c0] : memref<5x4xi32>, vector<4x4xi32>
    %c4 = arith.constant 4 : index
    vector.store %r4, %out[%c4, %c0] : memref<5x4xi32>, vector<4xi32>
    gpu.return
  }
}

{-# dialect_resources: { builtin: { table: "0x040000000A000000140000001E00000028000000" } } #-}
