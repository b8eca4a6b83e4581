"""What the workflows run to publish on GitHub. Only hosting.py needs more than the standard library."""
