# Importing this module registers passes. It has no names.
