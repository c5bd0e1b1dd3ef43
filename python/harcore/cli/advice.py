"""Puts a message's advice in the terms of the command that prints it.

The library names its arguments as Python does: `rate=`, `precision="int16"` or `min_agreement`.
"""

import re
from collections.abc import Collection

#: The arguments whose option has another name.
_RENAMED = {"label": "label-column", "n_jobs": "jobs", "random_state": "seed"}
#: Only a whole word counts, so that a path such as logs/rate=50.csv is left alone.
_NAMED = re.compile(
    r"""(?<!\S)(?:(?P<flag>--[a-z][-a-z]*)|(?P<name>[a-z]+(?:_[a-z]+)*)
    (?P<equals>=(?:"(?P<text>[-\w]+)"|(?P<number>\d+(?:\.\d+)?)|True)?)?)(?=[.,;:]?(?:\s|$))""",
    re.VERBOSE,
)


def in_command_terms(message: str, own: Collection[str], every: Collection[str]) -> str:
    """Names the command's `own` options, and leaves out advice that needs another command's."""

    def as_option(word: re.Match[str]) -> str:
        name = word["name"]
        if name is None or not (word["equals"] or "_" in name):
            return word[0]
        flag = "--" + _RENAMED.get(name, name.replace("_", "-"))
        value = word["text"] or word["number"]
        return word[0] if flag not in every else f"{flag} {value}" if value else flag

    def can_be_followed(sentence: str) -> bool:
        flags = (word["flag"] for word in _NAMED.finditer(sentence))
        return all(flag in own or flag not in every for flag in flags)

    fault, *advice = re.split(r"(?<=\.) (?=[A-Z-])", message)
    named = _NAMED.sub(as_option, fault)
    kept = filter(can_be_followed, (_NAMED.sub(as_option, sentence) for sentence in advice))
    return " ".join([named if can_be_followed(named) else fault, *kept])
