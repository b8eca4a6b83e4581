// RUN: fixed-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{at most 31 of the 32 bits can follow the point}}
func.func private @too_fine(!fixed.number<32>)

// -----

func.func @mixed(%x: !fixed.number<4>, %y: !fixed.number<8>) {
  // expected-error @below {{requires the same type for all operands and results}}
  %z = "fixed.mul"(%x, %y) : (!fixed.number<4>, !fixed.number<8>) -> !fixed.number<4>
  return
}
