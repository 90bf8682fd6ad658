// Kernels of different sizes share a helper, which must see the size of the one that calls it.
gpu.module @kernels {
  func.func @width() -> index {
    %x = gpu.block_dim x
    return %x : index
  }
  gpu.func @other(%m: memref<index>) kernel attributes {known_block_size = array<i32: 7, 1, 1>} {
    %x = func.call @width() : () -> index
    memref.store %x, %m[] : memref<index>
    gpu.return
  }
  gpu.func @main(%m: memref<2xindex>) kernel attributes {known_block_size = array<i32: 2, 1, 1>} {
    %i = gpu.thread_id x
    %x = func.call @width() : () -> index
    memref.store %x, %m[%i] : memref<2xindex>
    gpu.return
  }
}
