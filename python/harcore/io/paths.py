"""Finds the files that a path, folder, archive or pattern names, and what their paths say."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harcore.data.sensors import SENSOR_WORDS, natural
from harcore.io.archives import InputFile, is_hidden, members, on_disk
from harcore.io.read_report import ReadReport

_FIELDS = ("label", "subject", "sensor")
_LOGS = "csv|tsv|tab|txt|dat|log|parquet|pq"
_WILDCARD = re.compile(r"(\{\w*\}|\*\*/|\*|\?)")
_LETTER = r"[^\W\d_]"
#: In "stairs_up_01" a label goes on to "up", but in "walk_trial_2" or "walk_gyro_1" it ends.
_MORE_WORDS = (
    rf"(?P<more>(?:[_ -](?!(?:{SENSOR_WORDS}|trial|take|rep|session|data|log)(?!{_LETTER}))"
    rf"{_LETTER}+(?![^\W_]))*)"
)


def find_files(source: str, report: ReadReport, endings: str = _LOGS) -> list[InputFile]:
    source = os.path.expanduser(source)  # noqa: PTH111 (Path would tidy the pattern)
    if Path(source).exists():
        files = list(_within(Path(source), is_named=True))
    elif not _WILDCARD.search(source) and ".zip/" not in source.lower():
        raise ValueError(f"{source} does not exist.")
    else:
        files = list(_matching(Path(source).as_posix(), report))
    known = re.compile(rf"\.({endings})(\.gz)?$", re.IGNORECASE)
    others = [f.name for f in files if not (f.is_named or f.is_matched or known.search(f.name))]
    report.mention("Files passed over", others)
    files = [f for f in files if f.is_named or f.is_matched or known.search(f.name)]
    if not files:
        raise ValueError(
            f"{source} holds no log: no file ends in .csv, .tsv, .txt, .dat, .log or .parquet."
            if Path(source).exists()
            else f"No file matches {source}."
        )
    return sorted(files, key=lambda file: natural(file.name))


def _within(path: Path, *, is_named: bool) -> Iterator[InputFile]:
    if path.is_dir():
        for inner in path.iterdir():
            is_loop = inner.is_dir() and path.resolve().is_relative_to(inner.resolve())
            if not is_hidden(inner.name) and not is_loop:
                yield from _within(inner, is_named=False)
    elif path.suffix.lower() == ".zip":
        yield from members(on_disk(path))
    else:
        yield on_disk(path, is_named=is_named)


def _matching(pattern: str, report: ReadReport) -> Iterator[InputFile]:
    expression = _expression(pattern)
    outer = re.split(r"(?i)(?<=\.zip)/", pattern)[0]
    parts = _WILDCARD.split(outer)
    wild = "".join(
        glob.escape(part) if n % 2 == 0 else "*" if part[0] == "{" else part
        for n, part in enumerate(parts)
    )
    # Cards formatted as FAT give extensions in capitals.
    wild = re.sub(r"\.[A-Za-z]+$", lambda m: re.sub(r"\w", _either_case, m[0]), wild)
    seen = set()
    for found in glob.iglob(wild, recursive=True):  # noqa: PTH207 (the pattern may be absolute)
        path = Path(found)
        is_archive = outer != pattern and path.is_file()
        for file in members(on_disk(path)) if is_archive else _within(path, is_named=False):
            if (match := expression.fullmatch(file.name)) and file.name not in seen:
                seen.add(file.name)
                fields = {k: v for k, v in match.groupdict().items() if k in _FIELDS}
                if match.groupdict().get("more") and re.search(r"\{label\}[_ -]\*", pattern):
                    report.mention("Labels of several words in file names", [fields["label"]])
                yield replace(file, fields=fields, is_matched=match["inside"] is None)


def _either_case(letter: re.Match[str]) -> str:
    return f"[{letter[0].lower()}{letter[0].upper()}]"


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
