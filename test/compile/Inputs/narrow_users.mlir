// Each user of an emulated i8 reads it with its own signedness, after a sum that overflows.
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    gpu.func @main(%in: memref<4xi8>, %out: memref<4x6xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
      %i = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %byte = memref.load %in[%i] : memref<4xi8>
      %hundred = arith.constant 100 : i8
      %three = arith.constant 3 : i8
      %x = arith.addi %byte, %hundred : i8
      %0 = arith.divui %x, %three : i8
      %1 = arith.divsi %x, %three : i8
      %2 = arith.shrui %x, %three : i8
      %3 = arith.shrsi %x, %three : i8
      %below = arith.cmpi ult, %x, %hundred : i8
      %less = arith.cmpi slt, %x, %hundred : i8
      %4 = arith.extui %below : i1 to i8
      %5 = arith.extsi %less : i1 to i8
      %bytes = vector.from_elements %0, %1, %2, %3, %4, %5 : vector<6xi8>
      %words = arith.extsi %bytes : vector<6xi8> to vector<6xi32>
      vector.store %words, %out[%i, %c0] : memref<4x6xi32>, vector<6xi32>
      gpu.return
    }
  }
}
