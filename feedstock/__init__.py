"""What build-locally.py runs."""
