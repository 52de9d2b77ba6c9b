"""Options that the commands for training and translating share."""

from typing import TYPE_CHECKING, Any

import click

from ysyry.app import options
from ysyry.core.machine import cores

if TYPE_CHECKING:
    from ysyry.training.inputs import Source

source = options.together(
    click.argument("source", required=False),
    click.option(
        "--elasticsearch", "index_url", metavar="URL", help="Read its index, in place of SOURCE."
    ),
    click.option("--query", help="Of a corpus or an index, only what `ysyry search` finds."),
    options.spelling,
)


def take_source(settings: dict[str, Any]) -> "Source":
    """Removes those options from a command's `settings`."""
    from ysyry.training.inputs import Source

    return Source(*map(settings.pop, ("source", "index_url", "query", "spelling")))


threads = click.option(
    "--threads", default=cores, show_default="the cores", type=click.IntRange(1, 256)
)
