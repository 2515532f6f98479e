"""Readers: a file or an object in memory to one `Dataset`."""
