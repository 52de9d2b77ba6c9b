"""What every long-running command starts with: logs, a stop signal, health and metrics."""

import logging
import threading

import click
from click.core import ParameterSource

from ysyry.app import options, terminal
from ysyry.core import logs, settings_file

LOG_FORMATS = ("text", "json")

_START_SECONDS = 60


def address_of(given: str) -> tuple[str, int]:
    host, _colon, port = given.rpartition(":")
    if not (port.isdecimal() and int(port) < 2**16) or "/" in host:
        raise click.BadParameter("expected a port such as 9464, or HOST:PORT")
    return host.strip("[]") or "127.0.0.1", int(port)


def _keep_address(context: click.Context, _: click.Parameter, given: str | None) -> None:
    context.meta["ysyry.monitor"] = given and address_of(given)


def _keep_format(context: click.Context, _: click.Parameter, name: str) -> None:
    context.meta["ysyry.log_format"] = name


# Read by `start`, and not passed to the command.
monitoring = options.together(
    click.option(
        "--monitor",
        metavar="[HOST:]PORT",
        envvar="YSYRY_MONITOR",
        show_envvar=True,
        expose_value=False,
        callback=_keep_address,
        help="Serve /healthz, /readyz and /metrics there; on loopback, unless HOST is given.",
    ),
    click.option(
        "--log-format",
        type=click.Choice(LOG_FORMATS),
        default="text",
        envvar="YSYRY_LOG_FORMAT",
        show_envvar=True,
        expose_value=False,
        callback=_keep_format,
    ),
)


def start(name: str, once: bool = False) -> threading.Event:
    """Returns what SIGTERM or Ctrl-C sets. A run that ends by itself has no watchdog."""
    from ysyry.core import health
    from ysyry.core.monitor import Monitor
    from ysyry.core.settings import DaemonSettings

    stop, context = terminal.stop_on_signal(), click.get_current_context()
    settings = DaemonSettings.load()
    logs.configure(context.meta["ysyry.log_format"] == "json", settings.log_level)
    logs.log_everything()
    for complaint in settings_file.unknown_variables():
        logging.getLogger(__name__).warning("%s", complaint)
    monitor = Monitor(name, settings.stall_seconds, stop)
    # The settings' port belongs to the daemon that a one-off run may be started beside.
    is_asked = context.get_parameter_source("monitor") is ParameterSource.COMMANDLINE
    if (address := context.meta["ysyry.monitor"]) and (is_asked or not once):
        monitor.listen(*address)
    if not once:
        monitor.end_if_stuck()
    # Compiling and connecting take a while, however short the patience with later steps.
    health.beat(name, rest=_START_SECONDS)
    return stop
