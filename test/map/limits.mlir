// A type that nests too deeply is an error, and does not overflow the stack.
// RUN: %python %root/test/support/nested_type.py 'tuple<' '>' 20000 1 < %s \
// RUN:   | not mlir-opt -map-memref-spirv-storage-class 2>&1 | FileCheck %s
// CHECK: error: a type or attribute is refused because it nests deeper than the limit of 1024 levels

func.func private @f(!top)
