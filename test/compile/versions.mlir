// Kernels that get a wide version, beside one that keeps the source's accesses.
// REQUIRES: spirv-tools, host-opt
// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{name} =
// DEFINE: %{check} = spirvane compile %t/%{name}.mlir -o %t/out.spv --target vulkan1.3+dot-product \
// DEFINE:   && spirv-val --target-env vulkan1.3 %t/out.spv && spirv-dis %t/out.spv | FileCheck %t/%{name}.mlir

// REDEFINE: %{name} = masked
// RUN: %{check}
// REDEFINE: %{name} = guarded
// RUN: %{check}
// REDEFINE: %{name} = loaded-row
// RUN: %{check}
// REDEFINE: %{name} = sum-in-memory
// RUN: %{check}
// REDEFINE: %{name} = chosen
// RUN: %{check}

//--- masked.mlir
// CHECK: OpLoad %v4uint
// CHECK: OpCompositeConstruct %v4uint
// CHECK: OpAtomicOr
gpu.module @kernels {
  gpu.func @main(%a: memref<?xf16>, %o: memref<?xf16>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %g = gpu.global_id x
    %n = memref.dim %a, %c0 : memref<?xf16>
    %j = arith.muli %g, %c8 : index
    %l = arith.subi %n, %j : index
    %m = vector.create_mask %l : vector<8xi1>
    %z = arith.constant 0.0 : f16
    %x = vector.transfer_read %a[%j], %z, %m {in_bounds=[true]} : memref<?xf16>, vector<8xf16>
    vector.transfer_write %x, %o[%j], %m {in_bounds=[true]} : vector<8xf16>, memref<?xf16>
    gpu.return
  }
}

//--- guarded.mlir
// CHECK: OpLoad %v4uint
// CHECK: OpLoopMerge
// CHECK: OpAtomicOr
gpu.module @kernels {
  gpu.func @main(%a: memref<?xf16>, %o: memref<?xf16>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %g = gpu.global_id x
    %n = memref.dim %a, %c0 : memref<?xf16>
    %j = arith.muli %g, %c8 : index
    scf.for %k = %c0 to %c8 step %c1 {
      %i = arith.addi %j, %k : index
      %p = arith.cmpi ult, %i, %n : index
      scf.if %p {
        %x = memref.load %a[%i] : memref<?xf16>
        memref.store %x, %o[%i] : memref<?xf16>
      }
    }
    gpu.return
  }
}

//--- loaded-row.mlir
// CHECK: OpLoad %v4uint
// CHECK-COUNT-2: OpCompositeConstruct %v4float
gpu.module @kernels {
  gpu.func @main(%ids: memref<?xi32>, %tab: memref<?x1024xf16>, %o: memref<?x1024xf32>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %t = gpu.thread_id x
    %b = gpu.block_id x
    %id = memref.load %ids[%b] : memref<?xi32>
    %row = arith.index_cast %id : i32 to index
    %j = arith.muli %t, %c8 : index
    scf.for %k = %c0 to %c8 step %c1 {
      %jk = arith.addi %j, %k : index
      %x = memref.load %tab[%row, %jk] : memref<?x1024xf16>
      %y = arith.extf %x : f16 to f32
      memref.store %y, %o[%b, %jk] : memref<?x1024xf32>
    }
    gpu.return
  }
}

//--- sum-in-memory.mlir
// CHECK-COUNT-4: OpSDot
// CHECK: OpStore
// CHECK-NEXT: OpBranch
gpu.module @kernels {
  gpu.func @main(%a: memref<?x1024xi8>, %x: memref<1024xi8>, %o: memref<?xi32>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c1024 = arith.constant 1024 : index
    %g = gpu.global_id x
    scf.for %k = %c0 to %c1024 step %c1 {
      %v = memref.load %a[%g, %k] : memref<?x1024xi8>
      %w = memref.load %x[%k] : memref<1024xi8>
      %old = memref.load %o[%g] : memref<?xi32>
      %v1 = arith.extsi %v : i8 to i32
      %w1 = arith.extsi %w : i8 to i32
      %p = arith.muli %v1, %w1 : i32
      %n = arith.addi %old, %p : i32
      memref.store %n, %o[%g] : memref<?xi32>
    }
    gpu.return
  }
}

//--- chosen.mlir
// CHECK-NOT: OpAtomic
// CHECK-COUNT-2: OpStore
// CHECK-NOT: OpAtomic
gpu.module @kernels {
  gpu.func @main(%a: memref<?xf16>, %b: memref<?xf16>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %t = gpu.thread_id x
    %g = gpu.block_id x
    %i = arith.muli %t, %c8 : index
    %p = arith.cmpi eq, %g, %c0 : index
    %d = arith.select %p, %a, %b : memref<?xf16>
    %v = arith.constant dense<1.0> : vector<8xf16>
    vector.store %v, %d[%i] : memref<?xf16>, vector<8xf16>
    gpu.return
  }
}
