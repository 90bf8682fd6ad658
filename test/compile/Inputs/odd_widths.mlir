// A lane of an odd width takes the next power of two in bytes. The spare bits are ignored, and written as zeros.
gpu.module @kernels {
  memref.global "private" constant @wide : memref<2xi128> = dense<[1, 0xFFFFFFFF00000000FFFFFFFF]>
  memref.global "private" constant @odd : memref<2xi24> = dense<[-1, 3]>
  gpu.func @main(%a: memref<4xi3>, %b: memref<2xi24>, %c: memref<2xi48>, %d: memref<2xi128>,
                 %e: memref<4xf6E2M3FN>) kernel attributes {known_block_size = array<i32: 2, 1, 1>} {
    %i = gpu.thread_id x
    %a0 = memref.load %a[%i] : memref<4xi3>
    %a1 = arith.addi %a0, %a0 : i3
    memref.store %a1, %a[%i] : memref<4xi3>

    %odd = memref.get_global @odd : memref<2xi24>
    %b0 = memref.load %b[%i] : memref<2xi24>
    %b1 = memref.load %odd[%i] : memref<2xi24>
    %b2 = arith.muli %b0, %b1 : i24
    memref.store %b2, %b[%i] : memref<2xi24>

    %four = arith.constant 4 : i48
    %c0 = memref.load %c[%i] : memref<2xi48>
    %c1 = arith.shrsi %c0, %four : i48
    memref.store %c1, %c[%i] : memref<2xi48>

    %wide = memref.get_global @wide : memref<2xi128>
    %d0 = memref.load %d[%i] : memref<2xi128>
    %d1 = memref.load %wide[%i] : memref<2xi128>
    %d2 = arith.addi %d0, %d1 : i128
    memref.store %d2, %d[%i] : memref<2xi128>

    %e0 = memref.load %e[%i] : memref<4xf6E2M3FN>
    %e1 = arith.negf %e0 : f6E2M3FN
    memref.store %e1, %e[%i] : memref<4xf6E2M3FN>
    gpu.return
  }
}
