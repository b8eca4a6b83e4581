import ctypes
import unittest
from contextlib import ExitStack

from mlir import ir
from mlir.dialects import fixed, func
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager


class TestFixed(unittest.TestCase):
    def setUp(self):
        stack = ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(ir.Context())
        stack.enter_context(ir.Location.unknown())
        self.module = ir.Module.create()
        stack.enter_context(ir.InsertionPoint(self.module.body))

    def test_build_lower_and_run(self):
        number = fixed.number_type(8)

        @func.FuncOp.from_py_func(number)
        def cube(argument):
            return fixed.mul(fixed.square(argument), argument)

        @func.FuncOp.from_py_func(ir.F64Type.get())
        def sixth_power(x):
            return fixed.to_float(cube(fixed.square(fixed.from_float(number, x))))

        sixth_power.func_op.attributes["llvm.emit_c_interface"] = ir.UnitAttr.get()
        assert str(self.module).count("fixed.mul") == 3
        PassManager.parse("builtin.module(lower-fixed, convert-to-llvm)").run(self.module.operation)

        x, result = ctypes.c_double(1.3), ctypes.c_double()
        ExecutionEngine(self.module).invoke("sixth_power", ctypes.pointer(x), ctypes.pointer(result))
        # In 256ths: 1.3 is 332, its square 430, the fourth power 722 and the sixth 1212.
        assert result.value == 1212 / 256

    def test_values_cross_as_capsules(self):
        block = func.FuncOp("f", ([fixed.number_type(4)], [])).add_entry_block()
        argument = block.arguments[0]
        result = fixed.square(argument._CAPIPtr)
        again = fixed.square(ir.Value._CAPICreate(result._CAPIPtr))
        assert list(result.owner.operands) == [argument, argument]
        assert list(again.owner.operands) == [result, result]
        assert str(again.type) == "!fixed.number<4>"

    def test_wrong_arguments_raise(self):
        block = func.FuncOp("f", ([ir.F64Type.get()], [])).add_entry_block()
        for wrong in (self.module._CAPIPtr, ir.F64Type.get(), block.arguments[0], "text", None):
            with self.assertRaises(TypeError):
                fixed.square(wrong)
        with self.assertRaisesRegex(ValueError, "fraction bits"):
            fixed.number_type(32)


if __name__ == "__main__":
    unittest.main()
