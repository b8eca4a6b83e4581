include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Fixed_Dialect : Dialect {
  let name = "fixed";
  let cppNamespace = "::fixed";
  let summary = "Fixed-point arithmetic";
  let useDefaultTypePrinterParser = 1;
}

def Fixed_Number : TypeDef<Fixed_Dialect, "Number"> {
  let summary = "a signed 32-bit number with some bits after the point";
  let mnemonic = "number";
  let parameters = (ins "unsigned":$fractionBits);
  let assemblyFormat = "`<` $fractionBits `>`";
  let genVerifyDecl = 1;
}

class Fixed_Op<string mnemonic, list<Trait> traits = []>
    : Op<Fixed_Dialect, mnemonic, traits # [Pure]>;

def Fixed_FromFloatOp : Fixed_Op<"from_float"> {
  let summary = "Converts to fixed point, rounding towards zero";
  let arguments = (ins F64:$input);
  let results = (outs Fixed_Number:$output);
  let assemblyFormat = "$input attr-dict `:` qualified(type($output))";
}

def Fixed_ToFloatOp : Fixed_Op<"to_float"> {
  let summary = "Converts to floating point, exactly";
  let arguments = (ins Fixed_Number:$input);
  let results = (outs F64:$output);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input))";
}

def Fixed_MulOp : Fixed_Op<"mul", [Commutative, SameOperandsAndResultType]> {
  let summary = "Multiplies, rounding down";
  let arguments = (ins Fixed_Number:$lhs, Fixed_Number:$rhs);
  let results = (outs Fixed_Number:$output);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` qualified(type($output))";
}
