// i128 on four words, with a constant that is wider than the C API reads.
gpu.module @m {
  gpu.func @main(%in: memref<8xi32>, %out: memref<32xi32>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
    %c0 = arith.constant 0 : index
    %words = vector.load %in[%c0] : memref<8xi32>, vector<8xi32>
    %both = vector.bitcast %words : vector<8xi32> to vector<2xi128>
    %a, %b = vector.to_elements %both : vector<2xi128>
    %constants = arith.constant dense<[71, 1267650600228229401496703205381]> : vector<2xi128>
    %shift, %large = vector.to_elements %constants : vector<2xi128>
    %product, %high = arith.mulsi_extended %a, %b : i128
    %unsigned = arith.divui %a, %b : i128
    %signed = arith.divsi %a, %b : i128
    %rest = arith.remsi %a, %b : i128
    %shifted = arith.shrsi %a, %shift : i128
    %sum = arith.addi %a, %large : i128
    %zeros = math.ctlz %b : i128
    %all = vector.from_elements %product, %unsigned, %signed, %rest, %shifted, %high, %sum, %zeros : vector<8xi128>
    %result = vector.bitcast %all : vector<8xi128> to vector<32xi32>
    vector.store %result, %out[%c0] : memref<32xi32>, vector<32xi32>
    gpu.return
  }
}
