"""Ways round the faults of upstream's passes and folds. Each fault has a reproducer in the project's upstream/ folder."""
