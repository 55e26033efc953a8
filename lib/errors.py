"""The errors that are shown to users without a traceback."""


class InputError(ValueError):
    """A mistake in a user's file or command. The message names the place and the fix."""


class BuildError(RuntimeError):
    """A chapter or the rendering failed. The message names the place."""
