"""The static site: one conda channel, and a simple index for pip and uv."""
