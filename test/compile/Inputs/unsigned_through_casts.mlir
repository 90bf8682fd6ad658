// Front ends that have signed and unsigned types reach arith by casts that keep every bit.
gpu.module @kernels {
  gpu.func @main(%bytes: memref<4xui8>, %words: memref<4xsi32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %byte = memref.load %bytes[%i] : memref<4xui8>
    %word = memref.load %words[%i] : memref<4xsi32>
    %a = index.castu %byte : ui8 to index
    %b = builtin.unrealized_conversion_cast %word : si32 to i32
    %c = arith.index_cast %b : i32 to index
    %sum = index.add %a, %c
    %result = index.casts %sum : index to si32
    memref.store %result, %words[%i] : memref<4xsi32>
    gpu.return
  }
}
