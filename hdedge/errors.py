"""The errors that hdedge explains to its user. Any other exception is a bug."""


class HdedgeError(Exception):
    """Carries a message that names the cause and, where there is one, the fix."""


class InputError(HdedgeError, ValueError):
    """A file, an option or a value cannot be used. The command line exits with 2."""


class TargetError(HdedgeError, RuntimeError):
    """A compiler, runtime, emulator or board is missing or failed. The command line exits with 1."""
