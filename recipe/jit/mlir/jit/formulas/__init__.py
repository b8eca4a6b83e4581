"""The elementary functions as arithmetic on terms. Vulkan and the CPU each choose from them."""
