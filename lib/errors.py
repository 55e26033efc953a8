"""The one error that is shown to users without a traceback."""


class InputError(ValueError):
    """A mistake in a user's file or command. The message names the place and the fix."""
