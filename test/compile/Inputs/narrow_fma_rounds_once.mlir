// The first products are ties, which only the tiny addend breaks. The last overflows on its own.
gpu.module @m {
  gpu.func @main(%h: memref<3x2xf16>, %b: memref<3x4xbf16>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %halves = vector.load %h[%c0, %c0] : memref<3x2xf16>, vector<3x2xf16>
    %h0 = vector.extract %halves[0] : vector<2xf16> from vector<3x2xf16>
    %h1 = vector.extract %halves[1] : vector<2xf16> from vector<3x2xf16>
    %h2 = vector.extract %halves[2] : vector<2xf16> from vector<3x2xf16>
    %h3 = math.fma %h0, %h1, %h2 : vector<2xf16>
    vector.store %h3, %h[%c2, %c0] : memref<3x2xf16>, vector<2xf16>
    %brains = vector.load %b[%c0, %c0] : memref<3x4xbf16>, vector<3x4xbf16>
    %b0 = vector.extract %brains[0] : vector<4xbf16> from vector<3x4xbf16>
    %b1 = vector.extract %brains[1] : vector<4xbf16> from vector<3x4xbf16>
    %b2 = vector.extract %brains[2] : vector<4xbf16> from vector<3x4xbf16>
    %b3 = math.fma %b0, %b1, %b2 : vector<4xbf16>
    vector.store %b3, %b[%c2, %c0] : memref<3x4xbf16>, vector<4xbf16>
    gpu.return
  }
}
