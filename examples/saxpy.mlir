// y[i] = a * x[i] + y[i], where x holds halves. The target has no 16-bit types, so they are
// read out of 32-bit words. The size of y comes in a push constant.
gpu.module @kernels {
  gpu.func @saxpy(%a: f32, %x: memref<?xf16>, %y: memref<?xf32>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %count = memref.dim %y, %c0 : memref<?xf32>
    %inside = arith.cmpi ult, %i, %count : index
    scf.if %inside {
      %half = memref.load %x[%i] : memref<?xf16>
      %single = arith.extf %half : f16 to f32
      %old = memref.load %y[%i] : memref<?xf32>
      %new = math.fma %a, %single, %old : f32
      memref.store %new, %y[%i] : memref<?xf32>
    }
    gpu.return
  }
}
