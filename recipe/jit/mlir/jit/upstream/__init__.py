"""Ways round the faults of upstream's passes and folds. Each has a reproducer in recipe/jit/upstream/."""
