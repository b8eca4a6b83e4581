"""Arithmetic on tensors, as linalg ops that have loops."""

from ..core.steps import Lowering

_DECOMPOSE = """
    %softmax = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    transform.structured.decompose_interface %softmax : (!op) -> !op
    %packs = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !transform.op<"linalg.pack">
    transform.structured.lower_pack %packs : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    %unpacks = transform.structured.match ops{["linalg.unpack"]} in %root : (!op) -> !transform.op<"linalg.unpack">
    transform.structured.lower_unpack %unpacks : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">,
          !transform.op<"tensor.extract_slice">)"""


def to_structured(lowering: Lowering) -> None:
    lowering.passes("Elementwise ops to linalg", "convert-elementwise-to-linalg")
    if lowering.find("linalg.softmax", "linalg.pack", "linalg.unpack"):
        lowering.transform("Decompose compound ops", _DECOMPOSE)
