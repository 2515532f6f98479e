"""The integer model: its stages, their arithmetic in NumPy (the reference), and the `.hdm` file."""
