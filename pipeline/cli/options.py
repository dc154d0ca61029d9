"""Options that several commands share. A setting may be given before or after the command's name."""

from contextlib import AbstractContextManager
from typing import Annotated, Any, cast

import typer

from pipeline.config.option_values import duration_of as duration_of
from pipeline.config.option_values import end_of as end_of
from pipeline.config.option_values import folder_of as folder_of
from pipeline.config.option_values import moment_of as moment_of
from pipeline.config.settings import Network, Settings, data_dir_from
from pipeline.queries.connection import Warehouse, reading
from pipeline.render.formats import Format
from schemas.errors import UsageError
from warehouse.archive.layout import DataDir

TABLE_ROWS = 50  # The default --limit of a table of changes or events.


def limit(text: str) -> Any:
    return typer.Option(metavar="N", min=0, max=10**9, help=text)


def named(noun: str, text: str) -> Any:
    return typer.Option(f"--{noun}", metavar=noun.upper(), help=text)


def _setting(variable: str, metavar: str, default: object, text: str) -> Any:
    return typer.Option(
        envvar=variable, metavar=metavar, help=f"{text} By default {default}.", rich_help_panel="Settings"
    )


# The settings are parsed later, not by typer, so that a bad value in the environment stops only commands that use it.
DataDirOption = Annotated[str | None, _setting("PIPELINE_DATA_DIR", "DIR", "./data", "The archive and the warehouse.")]
BaseUrlOption = Annotated[str | None, _setting("PIPELINE_BASE_URL", "URL", "the live one", "The leaderboard's API.")]
KernelIndexUrlOption = Annotated[
    str | None, _setting("PIPELINE_KERNELINDEX_URL", "URL", "the live one", "The republisher's site.")
]
RateOption = Annotated[str | None, _setting("PIPELINE_RATE", "N", Network.rate, "Requests a second; 0 for no limit.")]
RetriesOption = Annotated[
    str | None, _setting("PIPELINE_RETRIES", "N", Network.retries, "Retries of a failed request.")
]
TimeoutOption = Annotated[
    str | None, _setting("PIPELINE_TIMEOUT", "SECONDS", Network.timeout, "How long to wait for a reply.")
]

FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
GpuOption = Annotated[str | None, named("gpu", "The GPU; by default B200.")]
StackOption = Annotated[
    str | None, typer.Option("--stack", metavar="VERSION", help="The evaluation stack; by default the newest.")
]


def data_dir_of(context: typer.Context) -> DataDir:
    return data_dir_from(_value(context, "data_dir"))


def warehouse_of(context: typer.Context) -> AbstractContextManager[Warehouse]:
    return reading(data_dir_of(context))


def settings_of(context: typer.Context) -> Settings:
    names = ("base_url", "kernelindex_url", "rate", "retries", "timeout")
    return cast(Settings, {name: _value(context, name) for name in names})


def valid_text(text: str, what: str) -> str:
    """Refuse an argument that is not UTF-8. Python keeps its bad bytes as surrogates, which DuckDB would refuse."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError(f"{what} is not valid UTF-8") from None
    return text


def _value(context: typer.Context, name: str) -> str | None:
    """A flag after the command's name wins over one before it, and both over the environment."""
    after, before = context.params.get(name), context.find_root().params[name]
    source = context.get_parameter_source(name)
    value: str | None = (after or before) if source and source.name == "COMMANDLINE" else (before or after)
    return value
