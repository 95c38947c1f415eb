func.func @f() {
  %0 = "tosa.const"() {value = dense<[[1, -2]]> : tensor<1x2xi4>} : () -> tensor<1x2xi4>
  %1 = arith.constant dense<"0x0000803F"> : tensor<2xf32>
  %2 = arith.constant dense_resource<r> : tensor<1xi8>
  %3 = tosa.abs %1 : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 0.5:1>>
  return
}
{-# dialect_resources: { builtin: { r: "0x0100000007" } } #-}
