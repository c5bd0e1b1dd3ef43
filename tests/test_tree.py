"""The repository holds no built or binary files, but for saved models and the docs' pictures."""

import pytest

from tests.programs import ROOT, run, tool

ALLOWED = [*(f"tests/model/saved/*.{end}" for end in ("harcore", "state", "pickle")), "docs/*.png"]


def tracked_binaries(root):
    """Git judges by content here, whatever a file's name or attributes."""
    others = [f":!{pattern}" for pattern in ALLOWED]
    lines = run(tool("git"), "ls-files", "--eol", "--", ".", *others, cwd=root).decode()
    return [line.split("\t")[1] for line in lines.splitlines() if line.startswith("i/-text")]


def test_no_stray_binary_is_tracked():
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    assert tracked_binaries(ROOT) == []


def test_a_stray_binary_would_be_found(tmp_path):
    stray = ["docs/tool", "main.c", "tests/model/saved/model.o"]
    for name in (*stray, "docs/plot.png", "tests/model/saved/v1.harcore"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"\x7fELF\0")
    run(tool("git"), "init", cwd=tmp_path)
    run(tool("git"), "add", ".", cwd=tmp_path)
    assert tracked_binaries(tmp_path) == stray
