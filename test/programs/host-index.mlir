// An index has 64 bits in host code, also in the ops that run as a kernel. A result that cannot
// come back through a buffer is a fault, and not a wrapped value.
// REQUIRES: lavapipe

// RUN: spirvane run %s --entry fits | FileCheck %s
// CHECK: [-1 -1]
// CHECK-NEXT: [0 0]
// CHECK-NEXT: 0
// CHECK-NEXT: 1600000000

// RUN: not spirvane run %s --entry overflows 2>&1 | FileCheck %s --check-prefix OVERFLOW

func.func @fits() -> (vector<2xi64>, vector<2xindex>, index, index) {
  %minus_one = arith.constant dense<-1> : vector<2xindex>
  %unsigned = arith.index_castui %minus_one : vector<2xindex> to vector<2xi64>
  %large = arith.constant dense<100000> : vector<2xindex>
  %bits = arith.constant dense<40> : vector<2xindex>
  %shifted = arith.shrui %large, %bits : vector<2xindex>
  %n = arith.constant 40000 : index
  %low, %high = arith.mului_extended %n, %n : index
  return %unsigned, %shifted, %high, %low : vector<2xi64>, vector<2xindex>, index, index
}

func.func @overflows() -> vector<2x2xindex> {
  %large = arith.constant dense<100000> : vector<2x2xindex>
  // OVERFLOW: [[@LINE+1]]:13: error: {{.*}}does not fit in 32 bits; compute in i64
  %square = arith.muli %large, %large : vector<2x2xindex>
  return %square : vector<2x2xindex>
}
