"""From what the user gave to a module of our own."""
