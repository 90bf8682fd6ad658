// Memory that a loop allocates may leave it at its end, as no later iteration can overwrite it.
// RUN: spirvane run %s | FileCheck %s
// CHECK: branch 30 100
// CHECK: while 40

!cell = memref<i32, #spirv.storage_class<Function>>
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @loops(%limit: i32) kernel {
      %zero = arith.constant 0 : i32
      %ten = arith.constant 10 : i32
      %hundred = arith.constant 100 : i32
      %outer = memref.alloca() : !cell
      memref.store %hundred, %outer[] : !cell
      cf.br ^loop(%zero, %outer : i32, !cell)
    ^loop(%i: i32, %kept: !cell):
      %new = memref.alloca() : !cell
      memref.store %i, %new[] : !cell
      %next = arith.addi %i, %ten : i32
      %again = arith.cmpi slt, %i, %limit : i32
      %is_early = arith.cmpi eq, %i, %hundred : i32
      cf.cond_br %is_early, ^exit(%kept : !cell), ^latch
    ^latch:
      cf.cond_br %again, ^loop(%next, %kept : i32, !cell), ^exit(%new : !cell)
    ^exit(%last: !cell):
      %a = memref.load %last[] : !cell
      %b = memref.load %kept[] : !cell
      gpu.printf "branch %d %d\n", %a, %b : i32, i32

      %final = scf.while (%j = %zero) : (i32) -> !cell {
        %cell = memref.alloca() : !cell
        memref.store %j, %cell[] : !cell
        %more = arith.cmpi sle, %j, %limit : i32
        scf.condition(%more) %cell : !cell
      } do {
      ^body(%cell: !cell):
        %j = memref.load %cell[] : !cell
        %sum = arith.addi %j, %ten : i32
        scf.yield %sum : i32
      }
      %c = memref.load %final[] : !cell
      gpu.printf "while %d\n", %c : i32
      gpu.return
    }
  }

  func.func @main() {
    %one = arith.constant 1 : index
    %limit = arith.constant 30 : i32
    gpu.launch_func @kernels::@loops blocks in (%one, %one, %one) threads in (%one, %one, %one) args(%limit : i32)
    return
  }
}
