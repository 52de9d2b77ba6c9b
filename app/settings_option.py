"""`--settings`, which makes the file's values the defaults of the options that have a variable."""

import os

import click

from ysyry.app import terminal
from ysyry.core import settings_file
from ysyry.core.errors import InputError


def _name_file(_: click.Context, __: click.Parameter, path: str | None) -> None:
    if path:
        # Where the library, and any child process, looks for it.
        os.environ[settings_file.FILE_VARIABLE] = path


def _apply_file(context: click.Context, parameter: click.Parameter, path: str | None) -> None:
    _name_file(context, parameter, path)
    file, options = settings_file.current(), _settable(context.command)
    context.default_map = {}
    for variable, option in options.items():
        if variable in file.values and not os.environ.get(variable):
            try:
                option.process_value(context, file.values[variable])
            # Click would blame an option that the user never typed.
            except click.BadParameter as error:
                raise InputError(f"{file.place_of(variable)}: {error.message}") from None
            context.default_map[str(option.name)] = file.values[variable]
    # A daemon waits until its log has its format.
    if "YSYRY_LOG_FORMAT" not in options:
        for complaint in settings_file.unknown_variables():
            terminal.note(complaint)


def add_to(command: click.Command) -> None:
    """And to each command under it that has such options. A group only passes the name on."""
    for inner in getattr(command, "commands", {}).values():
        add_to(inner)
    if _settable(command) or command.name in ("cli", "doctor"):
        option = click.Option(
            ["--settings"],
            metavar="FILE",
            is_eager=True,
            expose_value=False,
            callback=_apply_file if _settable(command) else _name_file,
            help=f"In TOML.  [default: ${settings_file.FILE_VARIABLE}, or "
            f"{settings_file.DEFAULT_FILE}]",
        )
        command.params.append(option)


def _settable(command: click.Command) -> dict[str, click.Parameter]:
    known = settings_file.VARIABLES.values()
    return {str(option.envvar): option for option in command.params if option.envvar in known}
