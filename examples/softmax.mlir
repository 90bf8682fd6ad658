// The softmax of each row of a matrix product: spirvane run examples/softmax.mlir
func.func @main() -> tensor<2x3xf32> {
  %inputs = arith.constant dense<[[1.0, 2.0], [-1.0, 0.5]]> : tensor<2x2xf32>
  %weights = arith.constant dense<[[0.5, -1.0, 0.0], [1.0, 0.25, 2.0]]> : tensor<2x3xf32>
  %zeros = arith.constant dense<0.0> : tensor<2x3xf32>
  %scores = linalg.matmul ins(%inputs, %weights : tensor<2x2xf32>, tensor<2x3xf32>)
                          outs(%zeros : tensor<2x3xf32>) -> tensor<2x3xf32>
  %chances = linalg.softmax dimension(1) ins(%scores : tensor<2x3xf32>)
                                         outs(%zeros : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %chances : tensor<2x3xf32>
}
