// The reflection says what each argument holds, and what each kernel does to it through its helpers.
// RUN: spirvane compile %s --target vulkan1.2+addresses -o %t.spv --reflect - | %python -m json.tool --compact | FileCheck %s
// RUN: spirv-val --target-env vulkan1.2 %t.spv

!shared = memref<10xi16, #gpu.address_space<workgroup>>
gpu.module @kernels {
  func.func @move(%from: memref<4xi8>, %to: memref<4xi8>) {
    %i = gpu.thread_id x
    %x = memref.load %from[%i] : memref<4xi8>
    memref.store %x, %to[%i] : memref<4xi8>
    return
  }
  func.func @share(%x: i16) {
    %i = gpu.thread_id x
    %tile = memref.alloc() : !shared
    memref.store %x, %tile[%i] : !shared
    return
  }

  // CHECK: "name":"forward"
  // CHECK-SAME: "element_type":"i8","shape":[4],"access":"read","layout":null}
  // CHECK-SAME: "element_type":"i8","shape":[4],"access":"write","layout":null}
  // CHECK-SAME: "element_type":"vector<2xf32>","shape":[null,3],"access":"none","layout":null}
  // CHECK-SAME: "push_constants":{"size":0,
  // CHECK-SAME: "shared_memory_size":0
  gpu.func @forward(%a: memref<4xi8>, %b: memref<4xi8>, %unused: memref<?x3xvector<2xf32>>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    func.call @move(%a, %b) : (memref<4xi8>, memref<4xi8>) -> ()
    gpu.return
  }

  // Addresses follow the shape words.
  // CHECK-SAME: "name":"in_place"
  // CHECK-SAME: "argument":0,{{[^}]*}}"access":"read_write","layout":null}
  // CHECK-SAME: "argument":2,"set":0,"binding":2,{{[^}]*}}"element_type":"i16","shape":[],"access":"read","layout":null}
  // CHECK-SAME: "push_constants":{"size":16,"arguments":[],"shape":[{"argument":1,"quantity":"size","dimension":0,"offset":0}]
  // CHECK-SAME: "addresses":[{"argument":1,"offset":8,"alignment":4,"size":null,"element_type":"f32"
  // CHECK-SAME: "shared_memory_size":20
  gpu.func @in_place(%a: memref<4xi8>, %far: memref<?xf32, #spirv.storage_class<PhysicalStorageBuffer>>, %x: i16) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    func.call @move(%a, %a) : (memref<4xi8>, memref<4xi8>) -> ()
    func.call @share(%x) : (i16) -> ()
    gpu.return
  }
}
