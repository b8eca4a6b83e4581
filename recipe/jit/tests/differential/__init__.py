"""Random graphs of TOSA, linalg and tensor ops, compiled and compared with NumPy.

Every graph has a defined result, so a wrong value, a crash and a refusal are all faults. From the tests' folder,
`python -m differential 17 100-199` runs those seeds, and prints each failure cut down to the ops that cause it.

    bounds, scalars, loops                     the reference
    elements, values, graph, body              random operands, and the text of the IR
    tosa_*, generics, named, packing, tensors  the rules, each of which adds an op to a graph
    generate, running                          a seed's graph; the comparison, in a child process

A change to the rules gives every seed another graph, so a fault that a seed finds needs a test of its own.
"""
