"""Opens whatever a user passes as logs, each with the schema that was given or is inferred."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from harcore.data.sensors import natural
from harcore.io.alike import Alike
from harcore.io.archives import InputFile
from harcore.io.formats.choice import BINARY, AnyFormat, open_format
from harcore.io.formats.delimited import Delimited
from harcore.io.formats.edge_impulse import Projects
from harcore.io.formats.frames import of_dataframe
from harcore.io.formats.text import NotALogError
from harcore.io.formats.workbook import sheets_of
from harcore.io.infer.context import Context, Contexts
from harcore.io.infer.dialect import cells_of
from harcore.io.infer.header import draft_schema
from harcore.io.infer.roles import of_typed_format, with_roles
from harcore.io.log import Log
from harcore.io.options import ReadOptions
from harcore.io.pairing import is_recognised
from harcore.io.paths import LOGS, TABLES, find_files
from harcore.io.read_report import ReadReport
from harcore.io.schema import Column, LogSchema
from harcore.io.schema_toml import load_schemas

#: The process that has read logs. A forked child inherits the parser's pool without its threads.
_READERS: set[int] = set()


class Sources:
    """`likely_rate` stands in for a rate that nothing else gives. `as_logged` is a `Layout`'s.

    Attributes:
        named: The logs that the user named, so that they must not be passed over.
    """

    def __init__(
        self, options: ReadOptions, report: ReadReport, likely_rate: float | None, as_logged: bool
    ) -> None:
        if _READERS - {os.getpid()}:
            raise RuntimeError(
                "This process was forked from one that had read logs, so reading here would hang. "
                'Start it with multiprocessing.get_context("spawn"), or read before forking.'
            )
        _READERS.add(os.getpid())
        self._options, self._report, self._rate = options, report, likely_rate
        self._as_logged, self._contexts = as_logged, Contexts(as_logged)
        self._given = [] if options.schema is None else load_schemas(options.schema)
        self._faults: list[Exception] = []
        self._files: dict[str, InputFile] = {}
        self._tables: set[str] = set()
        self.named: set[str] = set()

    def open(self, source: Any, excluded: Any) -> tuple[list[Log], list[Log]]:
        """The DataFrames, and the files in the order of their names."""
        sources, frames = source if isinstance(source, list | tuple) else [source], []
        files: dict[str, InputFile] = {}
        for number, one in enumerate(sources):
            if isinstance(one, InputFile):
                files[one.name] = one
            elif isinstance(one, str | os.PathLike):
                files |= {file.name: file for file in find_files(os.fspath(one), self._report)}
            elif hasattr(one, "collect_schema") or hasattr(one, "columns"):
                name = f"DataFrame {number}" if len(sources) > 1 else "The DataFrame"
                frames.append(self._log(of_dataframe(name, one), {}, Context()))
            else:
                raise ValueError(
                    f"Expected a file, folder, pattern or DataFrame, not {type(one).__name__}. "
                    "Wrap arrays with Recordings.from_arrays."
                )
        own = list(self._readable([file for file in files.values() if file.name not in excluded]))
        self._files = {file.name: file for file in own}
        self.named = {file.name for file in own if file.is_named}
        text = [file for file in own if file.ending not in (*BINARY, "json")]
        others = (self._alone(file) for file in own if file.ending in (*BINARY, "json"))
        alike = Alike(self._alone, self._kind_of, self._options.max_gap)
        logs = sorted(filter(None, [*alike.logs(text), *others]), key=lambda log: natural(log.name))
        if not logs and not frames:
            raise self._faults[0] if self._faults else ValueError("There are no logs to read.")
        return frames, logs

    def renamed(self, log: Log, sensor: str) -> Log:
        """The log again, with this as the sensor of its bare axes."""
        file = self._files[log.name]
        context = self._contexts.of(file)._replace(sensor=sensor)
        return self._log(open_format(file, self._options.encoding), file.fields, context)

    def _readable(self, files: list[InputFile]) -> Iterator[InputFile]:
        """Workbooks as their sheets. An app may export one table in several formats."""
        projects, options = Projects(), self._options
        self._tables = {file.name.rpartition(".")[0] for file in files if file.ending in TABLES}
        for file in files:
            file.entry.update(projects.entry_for(file))
            label = file.entry.get("label", {}).get("label")
            if label is not None and options.label is None and options.annotations is None:
                file.fields.setdefault("label", str(label))
            try:
                if self._is_beside_text(file) and file.name.rpartition(".")[0] in self._tables:
                    raise NotALogError
                yield from sheets_of(file) if file.ending == "xlsx" else [file]
            except (NotALogError, ModuleNotFoundError) as error:
                self._pass_over(file, error)

    def _is_beside_text(self, file: InputFile) -> bool:
        """Such a file of another format is a log only if it is plainly one."""
        is_other = file.ending in LOGS and file.ending not in TABLES
        return bool(is_other and self._tables and not file.is_named)

    def _alone(self, file: InputFile) -> Log | None:
        schema = self._schema_for(file.name)
        encoding = schema.dialect.encoding if schema and schema.dialect else self._options.encoding
        try:
            log = self._log(open_format(file, encoding), file.fields, self._contexts.of(file))
            if self._is_beside_text(file) and not is_recognised(log.schema):
                raise NotALogError
        except (ValueError, ModuleNotFoundError) as error:
            self._pass_over(file, error)
            return None
        return log

    def _pass_over(self, file: InputFile, error: Exception) -> None:
        if file.is_named or not (self._is_beside_text(file) or isinstance(error, NotALogError)):
            raise error
        self._faults += [error] * bool(error.args)
        heading = "Files with no samples" if file.ending in TABLES else "Files passed over"
        self._report.mention(heading, [file.name])

    def _kind_of(self, file: InputFile) -> object:
        return self._contexts.of(file), self._schema_for(file.name)

    def _schema_for(self, name: str) -> LogSchema | None:
        given = self._given
        return next(
            (s for own, s in given if not own or any(map(PurePosixPath(name).match, own))), None
        )

    def _log(self, source: AnyFormat, fields: dict[str, str], context: Context) -> Log:
        options, schema = self._options, self._schema_for(source.name)
        for role, rival in (("label", "label"), ("label", "annotations"), ("subject", "subject")):
            if role in context.roles and getattr(options, rival) is not None:
                raise ValueError(f"Give either {{{role}}} in the path or {rival}=, but not both.")
        if options.annotations is not None:
            context = context._replace(roles=(*context.roles, "label"))
        if schema is not None:
            draft = _checked(schema, source)
        elif isinstance(source, Delimited):
            draft, order = draft_schema(source.text)
            options = replace(options, date_order=options.date_order or order)
        else:
            draft = LogSchema(tuple(Column(n + 1, own) for n, own in enumerate(source.headings)))
            schema = source.schema and of_typed_format(source.schema, context)
        head = source.head(draft)
        if head.rows.is_empty() or (
            self._schema_for(source.name) and len(head.bad) > len(head.rows) / 2
        ):
            raise NotALogError(
                f"{source.name} has no rows{' that fit the schema' * bool(self._given)}."
            )
        schema = schema or with_roles(draft, head, context, options, self._rate)
        if self._as_logged and not self._given:
            schema = replace(
                schema, columns=tuple(replace(c, renews=False) for c in schema.columns)
            )
        rate = options.rate or draft.clock.rate or self._rate
        return Log.measured(source, schema, fields, head.rows, rate, options.max_gap)


def _checked(schema: LogSchema, source: AnyFormat) -> LogSchema:
    """A given schema goes by the columns' numbers, so they must not be in another order."""
    stated = list({column.number: column.heading for column in schema.columns}.values())
    if not isinstance(source, Delimited):
        rows = [source.headings]
        if len(source.headings) < max(column.number for column in schema.columns):
            raise ValueError(f"{source.name} has fewer columns than the schema.")
    elif (dialect := schema.dialect) is None:
        raise ValueError(f"{source.name} is delimited text, so its schema needs a [log.dialect].")
    else:
        lines = dialect.plain(source.text.head).split(b"\n", dialect.header_lines)[:-1]
        rows = [cells_of(line.decode(errors="replace"), dialect.separator) for line in lines]
    if any(row != stated and sorted(row) == sorted(stated) for row in rows):
        raise ValueError(f"{source.name} has the schema's columns in another order.")
    return schema
