// Vector ops on lanes that the target lacks, and the old value of a packed exchange.
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    gpu.func @main(%in: memref<4xvector<1xi32>>, %out: memref<4x3xi32>, %old: memref<4xi8>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
      %i = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %word = memref.load %in[%i] : memref<4xvector<1xi32>>
      %nibbles = vector.bitcast %word : vector<1xi32> to vector<8xi4>
      %all = arith.extui %nibbles : vector<8xi4> to vector<8xi32>
      %weights = arith.constant dense<[1, 1, 1, 1, 10, 10, 10, 10]> : vector<8xi32>
      %scaled = arith.muli %all, %weights : vector<8xi32>
      %sum = vector.reduction <add>, %scaled : vector<8xi32> into i32
      %picked = vector.extract %all[%i] : i32 from vector<8xi32>
      %seven = arith.constant 7 : i8
      %byte = memref.atomic_rmw assign %seven, %old[%i] : (i8, memref<4xi8>) -> i8
      %was = arith.extsi %byte : i8 to i32
      %row = vector.from_elements %sum, %picked, %was : vector<3xi32>
      vector.store %row, %out[%i, %c0] : memref<4x3xi32>, vector<3xi32>
      gpu.return
    }
  }
}
