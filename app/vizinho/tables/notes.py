"""Joining the notes that say the same of many columns."""

import re
from collections import defaultdict
from collections.abc import Iterable

from vizinho.formats.names import SHOWN, listed, quoted

_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")""")
_PARTICULARS = re.compile(rf"{_QUOTED.pattern}|\d+%|(?<=text=).*")


def joined_notes(notes: Iterable[str], columns: Iterable[str]) -> list[str]:
    """Where more than a few columns have a like note, keep the first and name the others in it."""
    names = {quoted(name): name for name in columns}
    alike: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for note in notes:
        name = names.get(first[0], "") if (first := _QUOTED.search(note)) else ""
        alike[_PARTICULARS.sub("", note) if name else note].append((note, name))
    joined: list[str] = []
    for group in alike.values():
        texts, about = zip(*group, strict=True)
        joined += texts if len(group) <= SHOWN else [f"{texts[0]}. Similarly: {listed(about[1:])}"]
    return joined
