"""Our packages measured beside their peers: ./build-locally.py --benchmark."""
