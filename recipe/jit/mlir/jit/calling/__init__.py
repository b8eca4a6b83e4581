"""Call a compiled program, from Python or from C."""
