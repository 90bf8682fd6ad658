// Host code that upstream's runner takes too: views, globals, control flow, vectors and printing.
memref.global "private" constant @table : memref<2x3xf32> = dense<[[1.5, 2.0, -3.0], [1.0e10, 0.1, 6.0]]>
memref.global "private" @count : memref<i32> = dense<40>
func.func private @printMemrefF32(memref<*xf32>) attributes {llvm.emit_c_interface}
func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}

func.func @fibonacci(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  cf.switch %n : i32, [default: ^recur(%n : i32), 0: ^end(%n : i32), 1: ^end(%one : i32)]
^recur(%m: i32):
  %a = arith.subi %m, %one : i32
  %b = arith.subi %a, %one : i32
  %x = call @fibonacci(%a) : (i32) -> i32
  %y = call @fibonacci(%b) : (i32) -> i32
  %sum = arith.addi %x, %y : i32
  cf.br ^end(%sum : i32)
^end(%result: i32):
  return %result : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %table = memref.get_global @table : memref<2x3xf32>
  %any = memref.cast %table : memref<2x3xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()

  %bytes = memref.alloc() : memref<100xi8>
  %flat = memref.view %bytes[%c4][] : memref<100xi8> to memref<24xi32>
  affine.for %i = 0 to 24 {
    %square = affine.apply affine_map<(i) -> (i * 5 mod 7 + (i - 9) floordiv 4)>(%i)
    %word = arith.index_cast %square : index to i32
    affine.store %word, %flat[%i] : memref<24xi32>
  }
  %box = memref.expand_shape %flat [[0, 1, 2]] output_shape [2, 3, 4] : memref<24xi32> into memref<2x3x4xi32>
  %whole = memref.cast %box : memref<2x3x4xi32> to memref<*xi32>
  call @printMemrefI32(%whole) : (memref<*xi32>) -> ()
  %part = memref.subview %box[%c1, 0, 1] [1, 3, 2] [1, 1, 2] : memref<2x3x4xi32> to memref<3x2xi32, strided<[4, 2], offset: ?>>
  %turned = memref.transpose %part (i, j) -> (j, i) : memref<3x2xi32, strided<[4, 2], offset: ?>> to memref<2x3xi32, strided<[2, 4], offset: ?>>
  %shown = memref.cast %turned : memref<2x3xi32, strided<[2, 4], offset: ?>> to memref<*xi32>
  call @printMemrefI32(%shown) : (memref<*xi32>) -> ()
  %copy = memref.alloc() : memref<2x3xi32>
  memref.copy %turned, %copy : memref<2x3xi32, strided<[2, 4], offset: ?>> to memref<2x3xi32>
  %row = memref.collapse_shape %copy [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %pairs = memref.reinterpret_cast %row to offset: [1], sizes: [2, 2], strides: [3, 1] : memref<6xi32> to memref<2x2xi32, strided<[3, 1], offset: 1>>
  %last = memref.cast %pairs : memref<2x2xi32, strided<[3, 1], offset: 1>> to memref<*xi32>
  call @printMemrefI32(%last) : (memref<*xi32>) -> ()

  %count = memref.get_global @count : memref<i32>
  %ten = arith.constant 10 : i32
  %minus = arith.constant -3 : i32
  %left = scf.while : () -> i32 {
    %now = memref.load %count[] : memref<i32>
    %more = arith.cmpi sgt, %now, %ten : i32
    scf.condition(%more) %now : i32
  } do {
  ^bb0(%now: i32):
    %old = memref.atomic_rmw addi %minus, %count[] : (i32, memref<i32>) -> i32
    scf.yield
  }
  %number = call @fibonacci(%left) : (i32) -> i32
  vector.print %number : i32
  %single = memref.cast %count : memref<i32> to memref<*xi32>
  call @printMemrefI32(%single) : (memref<*xi32>) -> ()

  %padding = arith.constant -1.0 : f32
  %tile = vector.transfer_read %table[%c0, %c1], %padding : memref<2x3xf32>, vector<2x3xf32>
  %square = arith.mulf %tile, %tile : vector<2x3xf32>
  vector.print %square : vector<2x3xf32>
  %mask = vector.create_mask %c1 : vector<3xi1>
  vector.print %mask : vector<3xi1>
  %steps = arith.constant dense<[0, 1, 2]> : vector<3xindex>
  vector.print %steps : vector<3xindex>
  %z = complex.create %padding, %padding : complex<f32>
  %product = complex.mul %z, %z : complex<f32>
  %imaginary = complex.im %product : complex<f32>
  vector.print %imaginary : f32 punctuation <comma>
  %big = index.constant 5000000000
  %sum = index.add %big, %c4
  vector.print %sum : index
  return
}
