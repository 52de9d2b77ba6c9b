"""`ysyry collect news` and `ysyry discover`."""

import re
import tempfile
import threading
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ysyry.app import crawl_reports, daemon, options, terminal

if TYPE_CHECKING:
    from ysyry.producers.web.sites import Site

# A long first download takes several turns, so that the other sites are polled meanwhile.
_SHORTEST_TURN_SECONDS = 3600
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_crawling = options.together(
    click.option("--refresh", is_flag=True, help="Also ask whether each known page has changed."),
    options.state,
    options.contact,
    options.destination,
    options.as_json,
    daemon.monitoring,
)


@click.command()
@click.argument("names", metavar="[SITE]...", nargs=-1)
@click.option("--config", type=_FILE, help="A TOML file that declares sites.")
@click.option("--check", is_flag=True, help="Show what a few pages would give, and store nothing.")
@click.option(
    "--once", is_flag=True, help="Take one turn and exit, with 1 if a site needs attention."
)
@options.every(3600)
@_crawling
def news(
    names: tuple[str, ...],
    config: Path | None,
    check: bool,
    once: bool,
    every: float,
    refresh: bool,
    folder: Path | None,
    contact: str | None,
    as_json: bool,
    **where: Any,
) -> None:
    """Download bilingual news sites, and keep up with them.

    With no SITE, takes every site of --config, or else abc.com.py and spl.gov.py.
    """
    from ysyry.producers.web.sites import choose_sites

    sites = choose_sites(names, config)
    if check:
        _check(sites, contact, as_json)
        return
    stop = daemon.start("collector", once)
    from ysyry.app.destination import counted, open_destination, state_path
    from ysyry.producers import source_health
    from ysyry.producers.delivery import locked, patiently, rest_until
    from ysyry.producers.web.news import crawl_site
    from ysyry.producers.web.turns import run_turn

    send = counted(destination := open_destination(**where))
    deliver = send if once else partial(patiently, send, stop)
    for site in sites:
        source_health.expect(site.name)
    path, needs_attention = state_path(folder, "news", destination), False
    with locked(path):
        while not stop.is_set():
            started = time.time()
            deadline = float("inf") if once else started + max(every, _SHORTEST_TURN_SECONDS)
            tasks = [partial(crawl_site, site, refresh, deadline) for site in sites]
            for report in run_turn(tasks, path, deliver, stop, contact):
                crawl_reports.show_site(report, as_json)
                crawl_reports.count_in_metrics(report)
                needs_attention |= bool(report.problems)
            if once:
                break
            refresh = False
            rest_until(started + every, deliver, stop)
    destination.close()
    terminal.name_rejects(destination.tally, "record")
    click.echo(terminal.as_json(destination.as_json()) if as_json else destination.summary())
    if once and (needs_attention or stop.is_set()):
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("urls", metavar="[URL]...", nargs=-1)
@click.option("--seeds", type=_FILE, help="A file of addresses or domains, one a line.")
@click.option("--search", metavar="URL", help="A SearXNG server, to be asked for frequent words.")
@click.option(
    "--queries", default=20, type=click.IntRange(1, 10_000), metavar="N", help="For --search."
)
@click.option("--tld", metavar="NAME", help="Only domains that end in this, such as py.")
@click.option(
    "--pages", default=50, type=click.IntRange(0), metavar="N", help="Of each domain; 0 for all."
)
@click.option("--match", metavar="REGEX", help="Follow only the addresses that have this in them.")
@click.option(
    "--delay",
    type=click.FloatRange(0, 3600),
    metavar="SECONDS",
    help="Between requests.  [default: 1]",
)
@click.option("--allow-private", is_flag=True, help="Let any seed be on a private network.")
@_crawling
def discover(
    urls: tuple[str, ...],
    seeds: Path | None,
    search: str | None,
    queries: int,
    tld: str | None,
    pages: int,
    match: str | None,
    delay: float | None,
    allow_private: bool,
    refresh: bool,
    folder: Path | None,
    contact: str | None,
    as_json: bool,
    **where: Any,
) -> None:
    """Look for Guaraní on the web.

    Keeps each page's Guaraní paragraphs, and ranks the domains by their yield.
    """
    from tqdm import tqdm

    from ysyry.app.destination import counted, open_destination, state_path
    from ysyry.producers.delivery import locked
    from ysyry.producers.web import seeds as seeding
    from ysyry.producers.web.discover import Plan, crawl_domain, domains_of
    from ysyry.producers.web.turns import run_turn

    if not (urls or seeds or search):
        raise click.UsageError("give a URL, --seeds or --search")
    try:
        pattern = re.compile(match) if match else None
    except re.error as error:
        raise click.BadParameter(str(error), param_hint="--match") from error
    tld = tld and tld.strip(".").lower()
    named = [*map(seeding.as_seed, urls), *(seeding.read_seeds(seeds) if seeds else ())]
    found = list(seeding.search_seeds(search, queries, tld, delay)) if search else []
    if not (domains := domains_of(named, found, tld, allow_private)):
        raise click.ClickException(
            f"there is no seed{f' under .{tld}' if tld else ''} to start from"
        )
    destination, stop = open_destination(**where), daemon.start("collector", once=True)
    plan = Plan(pages, pattern, delay, where["model"], refresh)
    tasks = [partial(crawl_domain, domain, plan) for domain in domains]
    with locked(path := state_path(folder, "discover", destination)):
        turn = run_turn(tasks, path, counted(destination), stop, contact)
        reports = list(tqdm(turn, total=len(tasks), unit=" domains", leave=False, disable=None))
    destination.close()
    crawl_reports.show_ranking(reports, as_json)
    terminal.name_rejects(destination.tally, "record")
    terminal.note(destination.summary())
    if stop.is_set() or not any(report.counts["pages"] for report in reports):
        raise click.exceptions.Exit(1)


def _check(sites: list["Site"], contact: str | None, as_json: bool) -> None:
    from ysyry.producers.web.check import check_site
    from ysyry.producers.web.turns import run_turn

    with tempfile.TemporaryDirectory(prefix="ysyry-check-") as folder:
        tasks = [partial(check_site, site) for site in sites]
        results = list(run_turn(tasks, Path(folder, "state"), len, threading.Event(), contact))
    for report, pages in results:
        for page in pages:
            crawl_reports.show_page(page, as_json)
        crawl_reports.show_site(report, as_json)
    if any(report.problems for report, _ in results):
        raise click.exceptions.Exit(1)
