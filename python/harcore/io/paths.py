"""Finds the files that a path, folder, archive or pattern names, and what their paths say."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from harcore.data.sensors import SENSOR_WORDS, natural
from harcore.io.archives import ARCHIVES, InputFile, is_hidden, members, on_disk
from harcore.io.read_report import ReadReport

_FIELDS = ("label", "subject", "sensor")
TABLES = ("csv", "tsv", "tab", "txt", "dat", "log", "parquet", "pq")
LOGS = (*TABLES, "json", "jsonl", "ndjson", "cbor", "xlsx", "cwa", "gt3x", "bin")
_INTO_ARCHIVE = re.compile(f"(?i)({'|'.join(map(re.escape, ARCHIVES))})/")
_WILDCARD = re.compile(r"(\{\w*\}|\*\*/|\*|\?)")
_LETTER = r"[^\W\d_]"
#: In "stairs_up_01" a label goes on to "up", but in "walk_trial_2" or "walk_gyro_1" it ends.
_MORE_WORDS = (
    rf"(?P<more>(?:[_ -](?!(?:{SENSOR_WORDS}|trial|take|rep|session|data|log)(?!{_LETTER}))"
    rf"{_LETTER}+(?![^\W_]))*)"
)


def find_files(source: str, report: ReadReport, endings: Sequence[str] = LOGS) -> list[InputFile]:
    """In a folder or an archive, only the files with these endings."""
    source = os.path.expanduser(source)  # noqa: PTH111 (Path would tidy the pattern)
    exists = Path(source).exists()
    if not exists and not _WILDCARD.search(source) and not _INTO_ARCHIVE.search(source):
        raise ValueError(f"{source} does not exist.")
    if exists:
        found = [(file, file.is_named) for file in _within(Path(source), is_named=True)]
    else:
        found = list(_matching(Path(source).as_posix(), report))
    files = {file.name: file for file, is_meant in found if is_meant or file.ending in endings}
    others = (file.name for file, _ in found if file.name not in files and file.ending != "labels")
    report.mention("Files passed over", others)
    if not files:
        fault = f"{source} holds no log: no file ends in .{', .'.join(endings)}."
        raise ValueError(fault if exists else f"No file matches {source}.")
    return sorted(files.values(), key=lambda file: natural(file.name))


def _within(path: Path, *, is_named: bool = False) -> Iterator[InputFile]:
    file = on_disk(path, is_named=is_named)
    if file.path is None and path.is_dir():
        for inner in path.iterdir():
            is_loop = inner.is_dir() and path.resolve().is_relative_to(inner.resolve())
            if not is_hidden(inner.name) and not is_loop:
                yield from _within(inner)
    else:
        yield from members(file) if file.name.lower().endswith(ARCHIVES) else [file]


def _matching(pattern: str, report: ReadReport) -> Iterator[tuple[InputFile, bool]]:
    """Each file, and whether the pattern names it, and not just a folder that holds it."""
    expression, is_open = _expression(pattern), re.search(r"\{label\}[_ -]\*", pattern)
    inside = _INTO_ARCHIVE.search(pattern)
    parts = _WILDCARD.split(pattern[: inside.end() - 1] if inside else pattern)
    wild = "".join(
        glob.escape(part) if n % 2 == 0 else "*" if part[0] == "{" else part
        for n, part in enumerate(parts)
    )
    # Cards formatted as FAT give extensions in capitals.
    wild = re.sub(r"\.[A-Za-z]+$", lambda m: "".join(f"[{c}{c.swapcase()}]" for c in m[0]), wild)
    for found in glob.iglob(wild, recursive=True):  # noqa: PTH207 (the pattern may be absolute)
        for file in _within(Path(found)):
            if match := expression.fullmatch(file.name):
                groups = match.groupdict()
                file.fields.update((name, groups[name]) for name in _FIELDS if name in groups)
                if is_open and groups.get("more"):
                    report.mention("Labels of several words in file names", [groups["label"]])
                yield file, groups["inside"] is None and file.ending != "labels"


def _expression(pattern: str) -> re.Pattern[str]:
    """Matches what the pattern does, and every file in a folder or archive that it matches."""
    parts = _WILDCARD.split(pattern)
    pieces = []
    for index, part in enumerate(parts):
        name = part[1:-1]
        if index % 2 == 0:
            pieces.append(re.escape(part))
        elif part[0] != "{":
            pieces.append({"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}[part])
        elif name not in _FIELDS:
            raise ValueError(
                f"A pattern may hold {{label}}, {{subject}} and {{sensor}}, but not {part}. "
                "Write * for a part that does not matter."
            )
        elif part in parts[:index]:
            pieces.append(f"(?P={name})")
        else:
            # With only a wildcard to end it, a field stops at the end of a word or a number.
            open_ended = parts[index + 1] == "" and index + 2 < len(parts)
            end = rf"(?!{_LETTER})(?!(?<=\d)\d)" if open_ended else ""
            pieces.append(f"(?P<{name}>[^/]+?{end}{_MORE_WORDS if name == 'label' else ''})")
    return re.compile("".join(pieces) + "(?P<inside>/.*)?", re.IGNORECASE)
