// Fault: a switch on an index compares only its low 32 bits
// Where: SCFToControlFlow.cpp, IndexSwitchLowering
// Versions: 21, 22
// Shown by: --convert-scf-to-cf
// Avoided by: mlir.jit.upstream.choices.number_cases
// Arguments: [2**32 + 1, 10, 20]
// Right: 20
func.func @f(%n: index, %one: i32, %other: i32) -> i32 {
  %r = scf.index_switch %n -> i32
  case 1 { scf.yield %one : i32 }
  default { scf.yield %other : i32 }
  return %r : i32
}
