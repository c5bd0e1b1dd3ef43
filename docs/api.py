"""Builds the API reference from the docstrings: `python docs/api.py FOLDER`."""

import sys
from pathlib import Path

import pdoc


def shown_members(cls: pdoc.doc.Class) -> list[pdoc.doc.Doc]:
    """With what it inherits from harcore's private classes, which pdoc would leave out.

    Attributes with no docstring of their own are described in the class's.
    """
    return [
        member
        for member in cls.members.values()
        if member.taken_from[0].startswith("harcore")
        and not member.name.endswith("_request")  # scikit-learn adds these to every estimator
        and (member.docstring or member.kind != "variable")
    ]


if __name__ == "__main__":
    pdoc.doc.Class.own_members = property(shown_members)
    pdoc.render.configure(docformat="google", show_source=False)
    pdoc.pdoc("harcore", output_directory=Path(sys.argv[1]))
