"""Gathering every problem of an input, so that the user can fix them in one go."""

from collections.abc import Iterator
from contextlib import contextmanager

from brixel.errors import InputError

MOST_PER_FILE = 50


class SeveralProblems(InputError):
    """Its `cause` and `source` are the first problem's, and its message lists them all."""

    def __init__(self, problems: list[InputError]) -> None:
        super().__init__(problems[0].cause, problems[0].source)
        self.args = (problems,)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Problems:
    """With `most`, the search stops once that many are found."""

    def __init__(self, most: int | None = None) -> None:
        self._found: dict[str, InputError] = {}
        self._most = most

    @property
    def found(self) -> list[InputError]:
        return list(self._found.values())

    def add(self, error: InputError) -> None:
        for each in error.problems if isinstance(error, SeveralProblems) else [error]:
            self._found.setdefault(str(each), each)
        if self._most and len(self._found) >= self._most:
            cause = f"the check stopped after {len(self._found)} problems"
            raise SeveralProblems([*self.found, InputError(cause, error.source)])

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Note what the block refuses, and carry on after it."""
        try:
            yield
        except InputError as error:
            self.add(error)

    def raise_any(self) -> None:
        if found := self.found:
            raise found[0] if len(found) == 1 else SeveralProblems(found)
