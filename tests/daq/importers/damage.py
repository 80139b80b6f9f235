"""Spoils files at random, for the tests and for a longer run of the fuzzer."""

_SCRAPS = [
    *(bytes([byte]) for byte in b'\n\r\t ,;."#-e0:\0\xff'),
    *(
        b"nan",
        b"1e999",
        b"1e-320",
        b"9" * 400,
        b"Time",
        b"(ms)",
        b"\n,,\n",
        b"12:00:00",
        b"segment",
    ),
]


def damaged(data, random):
    data = bytearray(data)
    for _ in range(random.integers(1, 6)):
        # Most of the harm goes to the header, where it matters most.
        at = int(len(data) * random.random() ** 3)
        span = slice(at, at + int(random.choice([0, 1, 1, 4, 40, 4000])))
        scrap = _SCRAPS[random.integers(len(_SCRAPS))]
        match random.integers(6):
            case 0:
                data[span] = data[span] * 2
            case 1:
                data[span] = random.bytes(len(data[span]))
            case 2:
                data = data[: at + 1 + random.integers(len(data) + 1)]
            case 3:
                data = data.replace(_SCRAPS[random.integers(15)], scrap)[:200_000]
            case _:
                data[span] = scrap
    return bytes(data)
