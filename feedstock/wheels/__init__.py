"""Wheels from the finished conda packages. seal.py is a link, because a copy of the sample dialect needs it too."""
