#m = affine_map<(d0) -> (d0)>
module attributes {a.b = "c"} {
  func.func @f(%a: tensor<?x2xf32> {a.n = [1, 2.0]}, %c: i1) -> i32 {
    %0:2 = scf.if %c -> (i1, i1) { scf.yield %c, %c : i1, i1 } else { scf.yield %c, %c : i1, i1 }
    cf.br ^b(%0#1 : i1) loc("f":1:2)
  ^b(%x: i1):
    %1 = "a.b"(%x) <{p = array<i64: 1>}> ({ "a.y"() : () -> () }) : (i1) -> i32
    return %1 : i32
  }
}
