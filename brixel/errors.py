"""The errors that users are meant to read."""


class InputError(Exception):
    """The user's data or choice cannot be used. The message names the file and the cause."""

    def __init__(self, cause: str, source: str = "") -> None:
        super().__init__(cause, source)
        self.cause = cause
        self.source = source

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}" if self.source else self.cause
