"""Which fruit a photo shows, going by the name of its file."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

# A camera's own counter, as in IMG_0002, is padded or long, and numbers fruit rather than shots.
_REPEAT = re.compile(r"(.+?)(?:_[1-9]\d?| ?\([1-9]\d?\))")


def name_fruit(files: Sequence[str], listed: Iterable[str] = ()) -> list[tuple[str, str]]:
    """The batch and sample of each file. `listed` are the samples that readings name.

    Photos in several folders are of several batches, which take those folders' names.
    """
    paths = [PurePath(file) for file in files]
    several = len({path.parent for path in paths}) > 1
    batches = [path.parent.name if several else "" for path in paths]
    if several and len(set(batches)) < len({path.parent for path in paths}):
        batches = [path.parent.as_posix() for path in paths]
    known = {name.casefold() for name in listed}
    # Where readings list A_1, an A_2 that they leave out is a fruit that was not juiced.
    series = {match[1] for name in known if (match := _REPEAT.fullmatch(name))}
    stems = [path.stem.strip() for path in paths]
    present = {(batch, stem.casefold()) for batch, stem in zip(batches, stems, strict=True)}
    spelling: dict[tuple[str, str], str] = {}
    named = []
    for batch, stem in zip(batches, stems, strict=True):
        match = None if stem.casefold() in known else _REPEAT.fullmatch(stem)
        base = match[1].casefold() if match else ""
        repeat = base not in series and (base in known or (batch, base) in present)
        sample = match[1] if match and repeat else stem
        named.append((batch, spelling.setdefault((batch, sample.casefold()), sample)))
    return named
