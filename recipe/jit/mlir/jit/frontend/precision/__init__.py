"""Compute in a wider type where a narrow one would lose more than one rounding does."""
