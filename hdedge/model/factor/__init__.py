"""FactorHD: scenes of hierarchical objects as one hypervector, and the way back."""
