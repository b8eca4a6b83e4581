"""Compile a lowered module ahead of time, for a processor that need not be this machine's."""
