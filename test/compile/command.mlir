// Host code is dropped, gpu.modules are merged, and the binary declares only what it needs.
// REQUIRES: spirv-tools
// RUN: spirvane compile %s -o %t.spv --reflect %t.json && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=OpCapability --implicit-check-not=OpExtension
// CHECK: Version: 1.3
// CHECK: OpCapability Shader
// CHECK: OpCapability Int64Atomics
// CHECK: OpEntryPoint GLCompute %first "first"
// CHECK: OpEntryPoint GLCompute %second "second"

// RUN: %python -m json.tool --compact %t.json | FileCheck %s --check-prefix=JSON
// JSON: {"version":1,"spirv_version":"1.3","capabilities":["Shader","Int64Atomics"],"extensions":[],"vulkan_version":"1.1",
// JSON-SAME: "device_extensions":["VK_KHR_shader_atomic_int64"],"device_features":["shaderBufferInt64Atomics","shaderInt64"],
// JSON-SAME: "instance_extensions":[],"device_properties":[],"subgroup_operations":[],
// JSON-SAME: "entry_points":[{"name":"first","workgroup_size":[8,2,1],"bindings":[{"argument":0,"set":2,"binding":5,"kind":"storage","size":null,{{[^{]*}}},{"argument":2,"set":0,"binding":2,"kind":"uniform","size":4,{{[^{]*}}}],
// JSON-SAME: "push_constants":{"size":16,"arguments":[{"argument":1,"offset":0,"size":8,{{[^{]*}}}],"shape":[{"argument":0,"quantity":"size","dimension":0,"offset":8},{"argument":0,"quantity":"size","dimension":1,"offset":12}],
// JSON-SAME: {"name":"second",{{.*}}"push_constants":{"size":0,"arguments":[],"shape":[],

// Bytecode, standard streams, and the pipeline inside mlir-opt give the same.
// RUN: mlir-opt %s --allow-unregistered-dialect --emit-bytecode | spirvane compile - | cmp - %t.spv
// RUN: spirvane compile %s --emit mlir -o %t.mlir
// RUN: mlir-opt %s --allow-unregistered-dialect --pass-pipeline='builtin.module(spirvane-vulkan-pipeline)' | head -n -1 | diff %t.mlir -

// RUN: spirvane compile %root/examples/saxpy.mlir --target vulkan1.3 | spirv-val --target-env vulkan1.1 -

// A failure names its place, and writes nothing.
// RUN: rm -f %t.spv %t.json && sed 's/Int64Atomics, //' %s | not spirvane compile - -o %t.spv --reflect %t.json 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: not test -e %t.spv && not test -e %t.json

module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.5, [Int64Atomics, Shader, Int64, Float16], [SPV_KHR_16bit_storage]>, #spirv.resource_limits<>>} {
  func.func @host() {
    "mine.launch"() : () -> ()
    return
  }
  gpu.module @one {
    func.func @helper(%m: memref<?x?xi64>, %x: i64, %i: index) {
      // FAILS: -:[[@LINE+1]]:14: error: cannot lower 'memref.atomic_rmw': a 64-bit atomic needs the capability Int64Atomics
      %old = memref.atomic_rmw muli %x, %m[%i, %i] : (i64, memref<?x?xi64>) -> i64
      return
    }
    gpu.func @first(%m: memref<?x?xi64> {spirv.interface_var_abi = #spirv.interface_var_abi<(2, 5)>},
                    %x: i64 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0), PushConstant>},
                    %unused: memref<3xi8, 4>) kernel attributes {known_block_size = array<i32: 8, 2, 1>} {
      %i = gpu.thread_id x
      func.call @helper(%m, %x, %i) : (memref<?x?xi64>, i64, index) -> ()
      gpu.return
    }
  }
  gpu.module @two {
    func.func @helper() {
      return
    }
    gpu.func @second(%m: memref<?xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
      func.call @helper() : () -> ()
      gpu.return
    }
  }
}
