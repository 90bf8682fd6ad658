// Each op that stays has one remark, and no other op has any. The output is the same without them.
// RUN: mlir-opt -convert-memref-to-spirv=explain --verify-diagnostics %s -o %t
// RUN: grep -v expected- %s | mlir-opt -convert-memref-to-spirv 2>&1 | diff %t -

#sb = #spirv.storage_class<StorageBuffer>
#wg = #spirv.storage_class<Workgroup>
#function = #spirv.storage_class<Function>
#far = #spirv.storage_class<PhysicalStorageBuffer>
#image = #spirv.storage_class<Image>
module attributes {spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.5, [Shader, Int8, Int64, Float16, Sampled1D, PhysicalStorageBufferAddresses], []>,
    api=Vulkan, #spirv.resource_limits<>>} {
  func.func @types(%i: index, %fine: memref<4xf32, #sb>, %a: memref<4xf32>, %b: memref<4xf16, #sb>,
      %c: memref<4xi3, #sb>, %d: memref<vector<5xf32>, #sb>, %e: memref<?xf32, #wg>,
      %f: memref<4xf32, strided<[?]>, #sb>, %g: memref<3x1073741824xf32, #sb>,
      %h: memref<f32, #spirv.storage_class<CrossWorkgroup>>, %k: memref<0xf32, #sb>) {
    %lowered = memref.load %fine[%i] : memref<4xf32, #sb>
    // expected-remark @below {{'memref.load' is not lowered: its memory space is not a storage class; run map-memref}}
    %0 = memref.load %a[%i] : memref<4xf32>
    // expected-remark @below {{it needs the capability StorageBuffer16BitAccess}}
    %1 = memref.load %b[%i] : memref<4xf16, #sb>
    // expected-remark @below {{SPIR-V has no type for its element}}
    %2 = memref.load %c[%i] : memref<4xi3, #sb>
    // expected-remark @below {{lanes, not 5}}
    %3 = memref.load %d[] : memref<vector<5xf32>, #sb>
    // expected-remark @below {{no runtime array in Workgroup}}
    %4 = memref.load %e[%i] : memref<?xf32, #wg>
    // expected-remark @below {{its strides or offset are not static}}
    %5 = memref.load %f[%i] : memref<4xf32, strided<[?]>, #sb>
    // expected-remark @below {{set use-64bit-index}}
    %6 = memref.load %g[%i, %i] : memref<3x1073741824xf32, #sb>
    // expected-remark @below {{Vulkan has no buffers in CrossWorkgroup}}
    %7 = memref.load %h[] : memref<f32, #spirv.storage_class<CrossWorkgroup>>
    // expected-remark @below {{an array has from 1 to}}
    %8 = memref.load %k[%i] : memref<0xf32, #sb>
    // expected-remark @below {{an unranked memref}}
    %9 = memref.cast %fine : memref<4xf32, #sb> to memref<*xf32, #sb>
    // expected-remark @below {{different pointer types}}
    %10 = memref.cast %fine : memref<4xf32, #sb> to memref<?xf32, #sb>
    return
  }

  func.func @accesses(%i: index, %x: f32, %y: i8, %z: i64, %far: memref<f32, #far>, %bytes: memref<i8, #wg>,
      %longs: memref<i64, #sb>, %constants: memref<f32, #spirv.storage_class<Uniform>>,
      %row: memref<?xf32, #sb>, %image: memref<4xf32, #image>, %halves: memref<4xf16, #image>) {
    // expected-remark @below {{must be aligned to its scalar, 4 bytes}}
    %0 = memref.load %far[] {alignment = 2} : memref<f32, #far>
    // expected-remark @below {{memory in Uniform cannot be written}}
    memref.store %x, %constants[] : memref<f32, #spirv.storage_class<Uniform>>
    // expected-remark @below {{no such atomic for this element}}
    %1 = memref.atomic_rmw addi %y, %bytes[] : (i8, memref<i8, #wg>) -> i8
    // expected-remark @below {{the capability Int64Atomics}}
    %2 = memref.atomic_rmw addi %z, %longs[] : (i64, memref<i64, #sb>) -> i64
    // expected-remark @below {{none in PhysicalStorageBuffer}}
    %3 = memref.atomic_rmw assign %x, %far[] : (f32, memref<f32, #far>) -> f32
    // expected-remark @below {{copy in a loop}}
    memref.copy %row, %row : memref<?xf32, #sb> to memref<?xf32, #sb>
    // expected-remark @below {{only the 64-bit addresses of PhysicalStorageBuffer}}
    %4 = memref.extract_aligned_pointer_as_index %row : memref<?xf32, #sb> -> index
    // expected-remark @below {{an image is only ever loaded from}}
    memref.store %x, %image[%i] : memref<4xf32, #image>
    // expected-remark @below {{only 32-bit texels}}
    %5 = memref.load %halves[%i] : memref<4xf16, #image>
    // expected-remark @below {{this pass has no lowering for it}}
    %6 = memref.generic_atomic_rmw %row[%i] : memref<?xf32, #sb> {
    ^bb0(%old: f32):
      memref.atomic_yield %x : f32
    }
    return
  }

  func.func @allocations(%n: index, %first: memref<f32, #function>) {
    // expected-remark @below {{a variable only in Workgroup}}
    %0 = memref.alloc() : memref<4xf32, #sb>
    // expected-remark @below {{no variable of index or complex}}
    %1 = memref.alloca() : memref<index, #function>
    %2 = scf.for %i = %n to %n step %n iter_args(%last = %first) -> memref<f32, #function> {
      // expected-remark @below {{may outlive one pass through a loop}}
      %next = memref.alloca() : memref<f32, #function>
      scf.yield %next : memref<f32, #function>
    }
    return
  }

  // expected-remark @below {{not inside a function}}
  %outside = memref.alloc() : memref<4xf32, #wg>
}
