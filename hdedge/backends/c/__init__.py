"""The C back end: constants and a few calls for `runtime_c`, as source for a bundle or bound on the host."""
