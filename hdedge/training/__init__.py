"""Recipes that turn a data set into an integer model. The only layer that imports torch."""
