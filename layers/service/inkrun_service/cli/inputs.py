"""The options that `render` and `check` share, read into the engine's types."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from inkrun import limits
from inkrun.data import DataSet, read_data
from inkrun.environment import Environment
from inkrun.errors import OptionError, TemplateError
from inkrun.machine import clock
from inkrun.machine.files import find_file, read_file
from inkrun.machine.keys import KeyFiles
from inkrun_service.outbound.signing import RemoteSigning

if TYPE_CHECKING:
    from inkrun.template import Template

DATABASE = re.compile(r"[a-z+\d]+://.*|.*\.(db|sqlite3?)", re.IGNORECASE)
DATA_OPTION = "how to read all data files or one, such as pay.csv:encoding=windows-1252"


def key_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"write {text!r} as KEY=VALUE")
    return key, value


def add_options(parser: argparse.ArgumentParser) -> None:
    def repeated(flag: str, metavar: str, help: str, kind: Callable[[str], object] = str) -> None:
        parser.add_argument(flag, action="append", default=[], type=kind, metavar=metavar, help=help)

    repeated("--data", "[NAME=]FILE", "tables: a JSON, CSV, XML, XLSX or SQLite file, or a database URL")
    repeated("--data-option", "[FILE:]KEY=VALUE", DATA_OPTION, key_value)
    repeated("--param", "KEY=VALUE", "a report parameter", key_value)
    repeated("--fonts", "FOLDER", "a folder of your own fonts")
    repeated("--assets", "FOLDER", "a folder, besides the template's own, from which it may load pictures")
    repeated("--script", "FILE_OR_FOLDER", "your application's own C#, which an .frx template may call", Path)
    repeated("--allow-host", "HOST_OR_CIDR", "a private address from which the template may load pictures")
    parser.add_argument("--each", metavar="TABLE", help="one document for each row of this table")
    repeated("--shared", "TABLE", "with --each: an unrelated table that every recipient may see")
    parser.add_argument("--locale", default="en-US", help="for numbers, money and dates (default: en-US)")


def environment_for(template: Path, args: argparse.Namespace) -> Environment:
    for folder in args.fonts:
        if not Path(folder).is_dir():
            raise OptionError(f"--fonts: {folder} is not a folder")
    folders = [Path(folder).resolve() for folder in (template.parent, *args.assets)]
    load = partial(_load, folders=folders, allowed_hosts=args.allow_host)
    return Environment(args.locale, clock.now(), tuple(args.fonts), load, signing=_Signing(args.allow_host, None))


class _Signing(KeyFiles, RemoteSigning):
    """Whoever runs the command may use their own files and AWS keys."""


def named_data(given: str) -> tuple[str | None, str]:
    """The two parts of [NAME=]FILE."""
    named = None if Path(given).exists() else re.fullmatch(r"([^=/\\:]+)=(.+)", given)
    return (named[1], named[2]) if named else (None, given)


def data_options(args: argparse.Namespace, given: str) -> dict[str, str]:
    """For one file of --data: the options for all, and over them those that name it or its table."""

    def names(data: str) -> set[str]:
        name, location = named_data(data)
        return {one.casefold() for one in (name, location, Path(location).name, Path(location).stem) if one}

    general, own = {}, {}
    for key, value in args.data_option:
        file, _, option = key.rpartition(":")
        if not file:
            general[option] = value
        elif file.casefold() in names(given):
            own[option] = value
        elif not any(file.casefold() in names(other) for other in args.data):
            raise OptionError(f"--data-option {key}: no --data file is called {file}")
    return general | own


def read_all_data(args: argparse.Namespace, template: Template, environment: Environment) -> DataSet:
    sets = []
    for given in args.data:
        name, location = named_data(given)
        if DATABASE.fullmatch(location):
            from inkrun_service.cli.databases import read_database

            sets.append(read_database(location, name, template, dict(args.param), environment))
        else:
            content = read_file(Path(location), limits.DATA_BYTES)
            sets.append(read_data(content, location, name, data_options(args, given)))
    return DataSet.merge(sets)


def _load(location: str, folders: list[Path], allowed_hosts: list[str]) -> bytes:
    if re.match("https?://", location, re.IGNORECASE):
        from inkrun_service.outbound.guard import Guard, OutboundError

        try:
            return Guard(allowed_hosts).fetch(location, limits.PICTURE_BYTES)
        except OutboundError as error:
            raise TemplateError(f"cannot load {location}: {error}") from None
    if path := find_file(location, folders):
        return read_file(path, limits.PICTURE_BYTES)
    raise TemplateError(f"cannot find {location}; put it in the template's folder, or name its folder with --assets")
