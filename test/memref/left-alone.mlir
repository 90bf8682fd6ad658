// What cannot be lowered correctly stays exactly as it was.
// RUN: stock-mlir-opt --split-input-file %s -o %t.before
// RUN: mlir-opt --split-input-file -convert-memref-to-spirv %s | diff %t.before -

#sb = #spirv.storage_class<StorageBuffer>
#wg = #spirv.storage_class<Workgroup>
#image = #spirv.storage_class<Image>
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader, Sampled1D, Float64], []>, #spirv.resource_limits<>>} {
  func.func @widened_but_not_packed(%i: index, %a: memref<9xf16, #sb>, %b: memref<9xui8, #sb>,
      %c: memref<4xvector<4xi8>, #sb>, %d: memref<4xi64, #sb>, %e: memref<4xui1, #sb>) {
    %0 = memref.load %a[%i] : memref<9xf16, #sb>
    memref.store %0, %a[%i] : memref<9xf16, #sb>
    %1 = memref.load %b[%i] : memref<9xui8, #sb>
    %2 = memref.load %c[%i] : memref<4xvector<4xi8>, #sb>
    %3 = memref.load %d[%i] : memref<4xi64, #sb>
    %4 = memref.load %e[%i] : memref<4xui1, #sb>
    return
  }
  func.func @would_wrap(%i: index, %a: memref<4294967296xf32, #sb>, %b: memref<?x4294967297xf32, #sb>,
      %c: memref<2305843009213693955xf32, #sb>, %d: memref<3x1073741824xi8, #sb>,
      %e: memref<?xf32, strided<[1], offset: 4294967296>, #sb>, %f: memref<?x4294967296x4294967296xf32, #sb>,
      %g: memref<8xf32, strided<[-1], offset: 6>, #sb>, %h: memref<4xf32, #sb>) {
    %0 = memref.load %a[%i] : memref<4294967296xf32, #sb>
    %1 = memref.load %b[%i, %i] : memref<?x4294967297xf32, #sb>
    %2 = memref.load %c[%i] : memref<2305843009213693955xf32, #sb>
    %3 = memref.load %d[%i, %i] : memref<3x1073741824xi8, #sb>
    %4 = memref.load %e[%i] : memref<?xf32, strided<[1], offset: 4294967296>, #sb>
    %5 = memref.load %f[%i, %i, %i] : memref<?x4294967296x4294967296xf32, #sb>
    %6 = memref.load %g[%i] : memref<8xf32, strided<[-1], offset: 6>, #sb>
    %7 = memref.load %h[%i] {alignment = 4294967296} : memref<4xf32, #sb>
    return
  }
  func.func @empty() {
    %0 = memref.alloc() : memref<3x0xi1, #wg>
    %1 = memref.alloc() : memref<0xf32, #wg>
    return
  }
  func.func @atomics(%i: index, %x: i8, %y: f32, %a: memref<12xi8, #sb>, %b: memref<4xf32, #sb>) {
    %0 = memref.atomic_rmw addi %x, %a[%i] : (i8, memref<12xi8, #sb>) -> i8
    %1 = memref.atomic_rmw assign %x, %a[%i] : (i8, memref<12xi8, #sb>) -> i8
    %2 = memref.atomic_rmw addf %y, %b[%i] : (f32, memref<4xf32, #sb>) -> f32
    return
  }
  func.func @images(%i: index, %a: memref<4xf32, #image>, %b: memref<4xf64, #image>,
      %c: memref<4xf32, strided<[2]>, #image>, %x: f32) {
    memref.store %x, %a[%i] : memref<4xf32, #image>
    %0 = memref.load %b[%i] : memref<4xf64, #image>
    %1 = memref.load %c[%i] : memref<4xf32, strided<[2]>, #image>
    return
  }
  func.func @copies_of_more_or_less(%a: memref<?xf32, #sb>, %b: memref<4xf32, strided<[2]>, #sb>,
      %c: memref<3xi8, #sb>, %d: memref<2x2xf32, #sb>, %e: memref<2x2xf32, strided<[1, 2]>, #sb>) {
    memref.copy %a, %a : memref<?xf32, #sb> to memref<?xf32, #sb>
    memref.copy %b, %b : memref<4xf32, strided<[2]>, #sb> to memref<4xf32, strided<[2]>, #sb>
    memref.copy %c, %c : memref<3xi8, #sb> to memref<3xi8, #sb>
    memref.copy %d, %e : memref<2x2xf32, #sb> to memref<2x2xf32, strided<[1, 2]>, #sb>
    return
  }
  %outside_any_function = memref.alloc() : memref<4xf32, #wg>
}

// -----

#global = #spirv.storage_class<CrossWorkgroup>
!moved = memref<?xf32, strided<[1], offset: ?>, #global>
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses, GenericPointer], []>, #spirv.resource_limits<>>} {
  func.func @pointers(%i: index, %a: memref<8xf32, #global>, %b: memref<?xi8, #global>, %c: !moved) {
    // These would step over whole arrays, and whole words.
    %0 = memref.reinterpret_cast %a to offset: [%i], sizes: [8], strides: [1]
      : memref<8xf32, #global> to memref<8xf32, strided<[1], offset: ?>, #global>
    %1 = memref.reinterpret_cast %b to offset: [%i], sizes: [%i], strides: [1]
      : memref<?xi8, #global> to memref<?xi8, strided<[1], offset: ?>, #global>
    // These would count an offset twice.
    %2 = memref.cast %c : !moved to memref<?xf32, strided<[1], offset: 5>, #global>
    %3 = memref.reinterpret_cast %c to offset: [%i], sizes: [%i], strides: [1] : !moved to !moved
    %4 = memref.extract_aligned_pointer_as_index %c : !moved -> index
    %5 = memref.memory_space_cast %a : memref<8xf32, #global> to memref<8xf32, #spirv.storage_class<UniformConstant>>
    return
  }
}
