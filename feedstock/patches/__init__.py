"""The recipe's patches as git commits on the unpacked source, and back."""
