"""Options that several commands share."""

import codecs
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from ysyry.langid.filter import LanguageFilter

Command = TypeVar("Command", bound=Callable[..., Any])

FILTERS = ("both", "model", "wordlist")
DEFAULT_CORPUS = "corpus"
FILE_OR_INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _known_encoding(_: click.Context, __: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter(f"{name!r} is not an encoding; try cp1252 or utf-16") from None


corpus = click.option(
    "--corpus",
    "location",
    metavar="DIR",
    default=DEFAULT_CORPUS,
    envvar="YSYRY_CORPUS",
    show_envvar=True,
    help="A folder, or an object store's URL.",
)
encoding = click.option(
    "--encoding", default="utf-8", callback=_known_encoding, metavar="NAME", help="Of the input."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")


def elasticsearch(required: bool) -> Callable[[Command], Command]:
    return click.option(
        "--elasticsearch",
        "url",
        metavar="URL",
        required=required,
        envvar="YSYRY_ELASTICSEARCH",
        show_envvar=True,
        help="An Elasticsearch or OpenSearch server.",
    )


def every(seconds: float) -> Callable[[Command], Command]:
    return click.option(
        "--every",
        default=float(seconds),
        type=click.FloatRange(1, 10**8),
        metavar="SECONDS",
        help="How often to look for more.",
    )


_COLUMN = "Found by its name if not given"
# Named as the fields of ReadOptions.
reading = together(
    click.argument(
        "paths",
        metavar="[FILE]...",
        nargs=-1,
        type=click.Path(exists=True, allow_dash=True, path_type=Path),
    ),
    click.option(
        "--format",
        type=click.Choice(["text", "jsonl", "csv", "tsv", "parquet", "warc", "tmx", "aligned"]),
        help="Told from the name or the first lines if not given.",
    ),
    encoding,
    click.option("--text-column", metavar="NAME", help=f"{_COLUMN}."),
    click.option("--id-column", metavar="NAME", help=f"{_COLUMN}; `none` ignores it."),
    click.option("--date-column", metavar="NAME", help=f"{_COLUMN}; `none` ignores it."),
    click.option("--country-column", metavar="NAME", help=f"{_COLUMN}; `none` ignores it."),
    click.option(
        "--country", metavar="CODE", help="For posts that name none. PY makes them local."
    ),
)

filtering = together(
    click.option(
        "--filter",
        "mode",
        type=click.Choice(FILTERS),
        default="both",
        envvar="YSYRY_FILTER",
        help="`both`: what the model accepts, and the list's A and B. `wordlist`: A, B and C.",
    ),
    click.option(
        "--model",
        type=click.Path(exists=True, path_type=Path),
        envvar="YSYRY_MODEL",
        help="From `ysyry train langid`, or any fastText identifier.",
    ),
    click.option(
        "--wordlist",
        type=click.Path(exists=True, path_type=Path),
        envvar="YSYRY_WORDLIST",
        help="Lines of word,frequency.",
    ),
)

_SHARE = click.FloatRange(0, 1)
_ANY = "Repeat it for any of several."
# Named as the fields of Filters.
filters = together(
    click.option("--source", "sources", metavar="NAME", multiple=True, help=_ANY),
    click.option(
        "--label",
        "labels",
        multiple=True,
        type=click.Choice(["gn", "jopara", "other", "und"]),
        help=_ANY,
    ),
    click.option(
        "--category",
        "categories",
        multiple=True,
        type=click.Choice(["A", "B", "C"]),
        help=f"The word list's. {_ANY}",
    ),
    click.option("--since", metavar="DATE", help="In Asunción, unless it names a zone."),
    click.option("--until", metavar="DATE", help="A bare day is included."),
    click.option("--min-share", type=_SHARE, metavar="P", help="Of a document's words in Guaraní."),
    click.option("--min-score", type=_SHARE, metavar="P", help="Of a sentence pair's alignment."),
)

spelling = click.option(
    "--restore-spelling",
    "spelling",
    type=click.Choice(["careful", "thorough"]),
    help="Give the Guaraní its missing marks: as `ysyry spell` does, or as with its --thorough.",
)
state = click.option(
    "--state",
    "folder",
    metavar="DIR",
    type=FOLDER,
    envvar="YSYRY_STATE",
    show_envvar=True,
    help="Where it remembers how far it has come. By default, in the user's state folder.",
)
contact = click.option(
    "--contact",
    metavar="URL",
    envvar="YSYRY_CONTACT",
    show_envvar=True,
    help="Sent in the User-Agent, so that a server's owners can reach you.",
)

# Named as the arguments of `open_destination`.
destination = together(
    filtering,
    corpus,
    click.option(
        "--kafka", metavar="HOST:PORT", help="Publish to Kafka, for workers to filter and store."
    ),
)


def language_filter(mode: Any, model: Path | None, wordlist: Path | None) -> "LanguageFilter":
    from ysyry.langid.filter import LanguageFilter
    from ysyry.langid.model_file import SHIPPED, load_model
    from ysyry.langid.wordlist import load_wordlist

    return LanguageFilter(mode, load_model(model or SHIPPED), load_wordlist(wordlist or SHIPPED))
