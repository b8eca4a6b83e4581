"""Wheels from the finished conda packages."""
