// Types that would overflow or hang MLIR's printer are refused before it is asked.
// DEFINE: %{nest} = %python %root/test/support/nested_type.py '!spirv.struct<(' ')>'
// DEFINE: %{lay-out} = mlir-opt -decorate-spirv-composite-type-layout
// RUN: %{nest} 1000 1 < %s | %{lay-out} | FileCheck %s --check-prefix=FITS
// RUN: %{nest} 20000 1 < %s | not %{lay-out} 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: %{nest} 40 2 < %s | not %{lay-out} 2>&1 | FileCheck %s --check-prefix=WIDE
// RUN: %{nest} 40 2 < %s | not mlir-opt -convert-memref-to-spirv 2>&1 | FileCheck %s --check-prefix=WIDE
// FITS: (f32 [0])> [0])>
// DEEP: error: {{.*}}deeper than the limit of 1024 levels
// WIDE: error: {{.*}}expands past the limit of 1048576 parts

spirv.module Logical GLSL450 {
  spirv.GlobalVariable @data : !spirv.ptr<!top, Uniform>
}
