"""`ysyry collect`: the live sources. Each command makes its sources, and `_collect` runs them."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ysyry.app import crawl_commands, daemon, options, terminal

if TYPE_CHECKING:
    from ysyry.producers.live.loop import Source

_JETSTREAM = "wss://jetstream2.us-east.bsky.network/subscribe"
_DUMP = "https://dumps.wikimedia.org/gnwiki/latest/gnwiki-latest-pages-articles.xml.bz2"

_running = options.together(
    click.option("--once", is_flag=True, help="Catch up and exit."),
    options.state,
    options.destination,
    options.as_json,
    daemon.monitoring,
)


def _back(hours: float) -> Callable[[options.Command], options.Command]:
    return click.option(
        "--back",
        default=float(hours),
        type=click.FloatRange(0, 87_600),
        metavar="HOURS",
        help="How far back the first run starts.",
    )


@click.group()
def collect() -> None:
    """Collect from a live source, into the corpus or into Kafka."""


collect.add_command(crawl_commands.news)


@collect.command()
@click.option("--url", default=_JETSTREAM, metavar="URL", help="A Jetstream server.")
@_back(0)
@options.contact
@_running
def bluesky(url: str, back: float, contact: str | None, **running: Any) -> None:
    """Follow every public post on Bluesky, through Jetstream. It needs no account."""
    from ysyry.producers.live.bluesky import Bluesky

    _collect("bluesky", [Bluesky(url, back, running["once"], contact)], **running)


@collect.command()
@click.argument("instances", metavar="INSTANCE...", nargs=-1, required=True)
@click.option("--local", is_flag=True, help="Only the posts of each instance's own members.")
@options.every(60)
@_back(0)
@options.contact
@_running
def mastodon(
    instances: tuple[str, ...],
    local: bool,
    every: float,
    back: float,
    contact: str | None,
    **running: Any,
) -> None:
    """Poll the public timelines of Mastodon instances.

    An INSTANCE is a host, such as mastodon.social, or a URL.
    """
    from ysyry.producers.live.mastodon import Mastodon

    made = (Mastodon(instance, local, back, every, contact) for instance in instances)
    _collect("mastodon", list({source.name: source for source in made}.values()), **running)


@collect.command()
@click.option("--dump", default=_DUMP, metavar="URL|FILE", help="A file is read once.")
@options.every(86_400)
@options.contact
@_running
def wikipedia(dump: str, every: float, contact: str | None, **running: Any) -> None:
    """Read Guaraní Wikipedia's latest dump, and then each new one."""
    if "://" not in dump:
        from ysyry.app.ingest_command import ingest

        if not Path(dump).is_file():
            raise click.BadParameter(f"{dump} is not a file or a URL", param_hint="--dump")
        del running["once"], running["folder"]
        click.get_current_context().invoke(ingest, paths=(Path(dump),), **running)
        return
    from ysyry.producers.live.wikipedia import Wikipedia

    _collect("wikipedia", [Wikipedia(dump, every, contact)], **running)


@collect.command()
@click.option(
    "--cap", default=10.0, type=click.FloatRange(0, 10**7), metavar="USD", help="Dollars a month."
)
@click.option(
    "--price", default=0.005, type=click.FloatRange(1e-6, 10), metavar="USD", help="Of one post."
)
@click.option("--learn", is_flag=True, help="Learn which words bring Guaraní, and buy those.")
@click.option("--url", default="https://api.x.com", metavar="URL", help="Of X's API.")
@_back(24)
@_running
def x(cap: float, price: float, learn: bool, url: str, back: float, **running: Any) -> None:
    """Search X for frequent Guaraní words, every 3 to 8 minutes. Each post costs money.

    Needs an app's Bearer Token in YSYRY_X_TOKEN.
    """
    from ysyry.app.destination import state_path
    from ysyry.core.settings import TokenSettings
    from ysyry.producers.delivery import locked
    from ysyry.producers.live.journal import Journal
    from ysyry.producers.live.x import X
    from ysyry.producers.live.x_api import Budget, Search

    if not (token := TokenSettings.load().x_token):
        raise click.ClickException("put your X app's Bearer Token in YSYRY_X_TOKEN")
    language_filter = options.language_filter(*map(running.get, ("mode", "model", "wordlist")))
    if not language_filter.wordlist.short_list:
        raise click.BadParameter("it has no word of frequency 11 or more", param_hint="--wordlist")
    if running["kafka"]:
        # It gives the words to search for; the workers have their own.
        running["wordlist"] = None
    # Money is spent by the account, whichever corpus the posts go to.
    with (
        locked(path := state_path(running["folder"], "x-spending", None)),
        closing(Journal(path)) as ledger,
    ):
        budget = Budget(ledger, cap, price)
        search = Search(url, token.get_secret_value(), budget)
        source = X(search, budget, language_filter, learn, back)
        spending = lambda: (f"; {budget}", {"month": budget.month() | {"cap": cap}})  # noqa: E731
        _collect("x", [source], more=spending, **running)


def _collect(
    name: str,
    sources: Sequence["Source"],
    once: bool,
    folder: Path | None,
    as_json: bool,
    more: Callable[[], tuple[str, dict[str, Any]]] = lambda: ("", {}),
    **where: Any,
) -> None:
    """`more` adds to the summary, in words and in JSON."""
    stop = daemon.start("collector", once)
    from ysyry.app.destination import counted, open_destination, state_path
    from ysyry.producers.delivery import locked, patiently
    from ysyry.producers.live.journal import Journal
    from ysyry.producers.live.loop import Collector

    send = counted(destination := open_destination(**where))
    deliver = send if once else partial(patiently, send, stop)

    def summary() -> str:
        return destination.summary() + more()[0]

    with locked(path := state_path(folder, name, destination)), closing(Journal(path)) as journal:
        results = Collector(journal, deliver, stop, once, summary).run(sources)
    destination.close()
    terminal.name_rejects(destination.tally, "record")
    counts = {
        result.source.name: {key: result.counts[key] for key in ("records", "retries", "gaps")}
        | {"problem": result.problem}
        for result in results
    }
    figures = destination.as_json() | {"sources": counts} | more()[1]
    click.echo(terminal.as_json(figures) if as_json else summary())
    if any(result.problem for result in results):
        raise click.exceptions.Exit(1)
