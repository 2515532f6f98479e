"""FactorHD in C: a bundle's entries, and the binding on the host."""
