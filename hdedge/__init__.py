"""Hyperdimensional classifiers, from a labelled data file to a microcontroller, bit for bit."""
