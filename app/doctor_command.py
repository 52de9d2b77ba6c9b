"""`ysyry doctor`."""

import click

from ysyry.app import options, terminal
from ysyry.core.logs import masked


# Its options have no `envvar`: a setting that is wrong is a finding, and not an error of usage.
@click.command()
@click.option("--corpus", metavar="DIR", help="In place of the settings' corpus.")
@click.option("--kafka", metavar="HOST:PORT", help="In place of the settings' brokers.")
@click.option("--elasticsearch", metavar="URL", help="In place of the settings' search server.")
@click.option(
    "--timeout",
    default=3.0,
    type=click.FloatRange(0.1, 600),
    metavar="SECONDS",
    help="For each answer of a server.",
)
@options.as_json
def doctor(
    corpus: str | None, kafka: str | None, elasticsearch: str | None, timeout: float, as_json: bool
) -> None:
    """Check the set-up, and say what to mend.

    Checks the settings, corpus, broker, index, models and credentials. Changes nothing, and
    contacts no source. Exits with 1 if a check fails.
    """
    from ysyry.app.doctor import examine

    findings = examine(corpus, kafka, elasticsearch, timeout)
    for finding in findings:
        row = {name: text and masked(text) for name, text in finding._asdict().items()}
        if as_json:
            click.echo(terminal.as_json(row))
            continue
        click.echo(terminal.one_line(f"{finding.status:<8} {finding.check:<12} {row['detail']}"))
        if finding.remedy:
            click.echo(terminal.one_line(f"{'':<21} -> {row['remedy']}"))
    if any(finding.status == "failed" for finding in findings):
        raise click.exceptions.Exit(1)
