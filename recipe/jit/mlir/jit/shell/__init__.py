"""What `python -m mlir.jit` needs beside its options."""
