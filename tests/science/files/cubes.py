"""Writing ENVI cubes the way cameras do, and damaging files."""

import gzip

import numpy as np

CODES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13}
NM = np.array([900.0, 950.5, 1000.0, 1050.0, 1100.0])


def write_cube(header, counts, extra="", suffix=".raw", interleave="bil", nm=NM, **options):
    """`counts` are (lines, bands, samples). Options: offset, big_endian, packed."""
    header.parent.mkdir(parents=True, exist_ok=True)
    order = {"bil": "lbs", "bip": "lsb", "bsq": "bls"}[interleave.lower()]
    dtype = counts.dtype.newbyteorder(">" if options.get("big_endian") else "<")
    content = (
        b"x" * options.get("offset", 0) + np.einsum(f"lbs->{order}", counts).astype(dtype).tobytes()
    )
    header.with_name(header.stem + suffix).write_bytes(
        gzip.compress(content) if options.get("packed") else content
    )
    lines = ["ENVI", extra, f"interleave = {interleave}", f"data type = {CODES[dtype.str[1:]]}"]
    lines += [
        f"{k} = {n}" for k, n in zip(("lines", "bands", "samples"), counts.shape, strict=True)
    ]
    keys = {"offset": "header offset", "big_endian": "byte order", "packed": "file compression"}
    lines += [f"{keys[key]} = {int(value)}" for key, value in options.items() if value]
    lines += [] if nm is None else [f"wavelength = {{{', '.join(map(str, nm))}}}"]
    header.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return header


def flat(value, lines=4, samples=6, dtype="u2"):
    return np.full((lines, len(NM), samples), value, dtype)


def mutate(rng, content, alphabet=b'",;={}\t\n\r.-e09x \x00\xff'):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at, junk = rng.randrange(len(content) + 1), rng.choices(alphabet, k=rng.randint(0, 4))
        content[at : at + rng.choice([0, 1, len(junk), len(junk), 20, 10_000])] = junk
    return bytes(content)
