"""Opens whatever a user passes as logs, each with the schema that was given or is inferred."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from harcore.data.channels import Layout
from harcore.data.sensors import natural, tidy
from harcore.io.alike import open_alike
from harcore.io.archives import InputFile
from harcore.io.formats.choice import BINARY, Format, open_format
from harcore.io.formats.delimited import Delimited
from harcore.io.formats.edge_impulse import Projects
from harcore.io.formats.frames import of_dataframe
from harcore.io.formats.text import NoRowsError, NotALogError
from harcore.io.formats.workbook import sheets_of
from harcore.io.infer.context import Context
from harcore.io.infer.dialect import cells_of
from harcore.io.infer.header import draft_schema
from harcore.io.infer.roles import of_typed_format, with_roles
from harcore.io.log import Log
from harcore.io.pairing import by_session, is_recognised, is_side_file
from harcore.io.paths import LOGS, TABLES, find_files
from harcore.io.schema import Column, LogSchema
from harcore.io.schema_toml import load_schemas
from harcore.io.stream.state import ReadState


class Sources:
    """`wanted` is the layout of the model that the logs are for, if any."""

    def __init__(self, state: ReadState, wanted: Layout | None) -> None:
        self._options, self._report = state.options, state.report
        self._excluded = state.annotations.files if state.annotations else ()
        self._context = Context(wanted.rate, wanted.as_logged) if wanted else Context()
        self._asked = state.options.channels or (wanted.channels if wanted else ())
        self._given = [] if state.options.schema is None else load_schemas(state.options.schema)
        self._vendors: dict[str, str] = {}
        self._faults: list[Exception] = []

    def open(self, source: Any) -> list[list[Log]]:
        """Each session's logs: the DataFrames, and then the files in the order of their names."""
        sources, frames = source if isinstance(source, list | tuple) else [source], []
        found: list[InputFile] = []
        for number, one in enumerate(sources):
            if isinstance(one, InputFile):
                found.append(one)
            elif isinstance(one, str | os.PathLike):
                found += find_files(os.fspath(one), self._report)
            elif hasattr(one, "collect_schema") or hasattr(one, "columns"):
                name = f"DataFrame {number}" if len(sources) > 1 else "The DataFrame"
                frames.append([self._log(of_dataframe(name, one), {}, self._context)])
            else:
                raise ValueError(
                    f"Expected a file, folder, pattern or DataFrame, not {type(one).__name__}. "
                    "Wrap arrays with Recordings.from_arrays."
                )
        found = list({f.name: f for f in found if f.name not in self._excluded}.values())
        self._tables = {file.name.rpartition(".")[0] for file in found if file.ending in TABLES}
        files = {file.name: file for file in self._readable(found)}
        text = [file for file in files.values() if file.ending not in (*BINARY, "json")]
        opened = list(open_alike(text, self._alone, self._kind_of, self._options.max_gap))
        opened += [self._alone(f) for f in files.values() if f.ending in (*BINARY, "json")]
        logs = sorted(filter(None, opened), key=lambda log: natural(log.name))
        if not logs and not frames:
            raise self._faults[0] if self._faults else ValueError("There are no logs to read.")
        if any(is_recognised(log.schema) for log in logs):
            asked = self._asked.values() if isinstance(self._asked, Mapping) else self._asked
            names = {tidy(str(own)) for own in asked}
            side = {
                g: g.name for g in logs if not files[g.name].is_named and is_side_file(g, names)
            }
            self._report.mention("Files passed over", side.values())
            logs = [log for log in logs if log not in side]
        return frames + by_session(logs, lambda log, sensor: self._alone(files[log.name], sensor))

    def _readable(self, files: list[InputFile]) -> Iterator[InputFile]:
        """Workbooks as their sheets. An app may export one table in several formats."""
        projects = Projects(self._options.label is None and self._options.annotations is None)
        for file in map(projects.described, files):
            with self._or_passed_over(file):
                if self._is_beside_text(file) and file.name.rpartition(".")[0] in self._tables:
                    raise NotALogError
                yield from sheets_of(file) if file.ending == "xlsx" else [file]

    def _is_beside_text(self, file: InputFile) -> bool:
        """Such a file of another format is a log only if it is plainly one."""
        is_other = file.ending in LOGS and file.ending not in TABLES
        return bool(is_other and self._tables and not file.is_named)

    @contextmanager
    def _or_passed_over(self, file: InputFile) -> Iterator[None]:
        try:
            yield
        except (ValueError, ModuleNotFoundError) as error:
            if file.is_named or not (self._is_beside_text(file) or isinstance(error, NotALogError)):
                raise
            self._faults += [error] * bool(error.args)
            heading = "Files with no samples" if file.ending in TABLES else "Files passed over"
            self._report.mention(heading, [file.name])

    def _kind_of(self, file: InputFile) -> tuple[Context, LogSchema | None]:
        return self._context.of(file, self._vendors), self._schema_for(file.name)

    def _schema_for(self, name: str) -> LogSchema | None:
        path = PurePosixPath(name)
        own = (schema for ends, schema in self._given if not ends or any(map(path.match, ends)))
        return next(own, None)

    def _alone(self, file: InputFile, sensor: str = "") -> Log | None:
        """`sensor` is that of its bare axes, if not the one that it is named after."""
        context, given = self._kind_of(file)
        context = context._replace(sensor=sensor or context.sensor)
        encoding = given.dialect.encoding if given and given.dialect else self._options.encoding
        with self._or_passed_over(file):
            log = self._log(open_format(file, encoding), file.fields, context)
            if self._is_beside_text(file) and not is_recognised(log.schema):
                raise NotALogError
            return log
        return None

    def _log(self, source: Format, fields: dict[str, str], context: Context) -> Log:
        options, given = self._options, self._schema_for(source.name)
        for role, rival in (("label", "label"), ("label", "annotations"), ("subject", "subject")):
            if role in context.roles and getattr(options, rival) is not None:
                raise ValueError(f"Give either {{{role}}} in the path or {rival}=, but not both.")
        if options.annotations is not None:
            context = context._replace(roles=(*context.roles, "label"))
        if (schema := given) is not None:
            draft = _checked(schema, source)
        elif isinstance(source, Delimited):
            draft, order = draft_schema(source.text)
            options = replace(options, date_order=options.date_order or order)
        else:
            draft = LogSchema(tuple(Column(n + 1, own) for n, own in enumerate(source.headings)))
            schema = source.schema and of_typed_format(source.schema, context)
        head = source.head(draft)
        if head.rows.is_empty() or (given and len(head.bad) > len(head.rows) / 2):
            raise NoRowsError(f"{source.name} has no rows{' that fit the schema' * bool(given)}.")
        schema = schema or with_roles(draft, head, context, options)
        rate = options.rate or draft.clock.rate or context.likely_rate
        return Log.measured(source, schema, fields, head.rows, rate, options.max_gap)


def _checked(schema: LogSchema, source: Format) -> LogSchema:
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
