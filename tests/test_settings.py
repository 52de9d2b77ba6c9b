"""The settings file, what overrides it, and keeping its secrets out of the log."""

import json
import logging
import re
import subprocess
import sys

import pytest

from tests.support import GUARANI, ROOT, write
from ysyry.core import logs, settings, settings_file
from ysyry.core.errors import YsyryError
from ysyry.core.settings import CorpusSettings, KafkaSettings

MANUAL = (ROOT / "docs/operations.md").read_text()
SECRET = 'ñandu"ti\\-secret'


@pytest.fixture
def use(tmp_path, monkeypatch):
    def use(content, name="mine.toml"):
        monkeypatch.setenv("YSYRY_SETTINGS", str(write(tmp_path / name, content)))

    return use


def test_an_option_overrides_a_variable_which_overrides_the_file(ysyry):
    (other := ysyry.folder / "etc").mkdir()
    write(other / "a.toml", 'corpus = "beside"')
    write(ysyry.folder / "ysyry.toml", 'corpus = "filed"')
    for arguments, environment, expected in (
        (["stats"], {}, ysyry.folder / "filed"),
        (["stats"], {"YSYRY_CORPUS": "variable"}, "variable"),
        (["stats", "--corpus", "option"], {"YSYRY_CORPUS": "variable"}, "option"),
        (["--settings", "etc/a.toml", "stats"], {"YSYRY_SETTINGS": "no.toml"}, other / "beside"),
    ):
        assert f"no corpus at {expected};" in ysyry(*arguments, status=1, **environment).stderr


def test_a_producer_takes_kafka_only_as_an_option_and_warns_of_a_slip(ysyry):
    write(ysyry.folder / "a.toml", 'corpus = "filed"\n[kafka]\nbrokers = "127.0.0.1:1"')
    result = ysyry("ingest", "--settings", "a.toml", stdin=GUARANI[0], YSYRY_KAFKA_BROKERS="a")
    assert (
        "YSYRY_KAFKA_BROKERS is not a setting, and is ignored; did you mean YSYRY_KAFKA?"
        in result.stderr
    )
    assert list(ysyry.folder.glob("filed/documents/*.parquet"))


def test_a_bad_value_for_an_option_is_blamed_on_the_file(ysyry):
    write(ysyry.folder / "ysyry.toml", 'filter = "all"')
    assert "ysyry.toml: filter: 'all' is not one of" in ysyry("identify", status=1).stderr


def test_a_section_is_overridden_key_by_key(use, monkeypatch, tmp_path, own_names):
    use('erase_hours = 6\n[kafka]\ntopic = "filed"\npartitions = 2\nca_file = "ca.pem"')
    kafka = KafkaSettings.load(brokers="a:1")
    assert (kafka.topic, kafka.partitions, kafka.ca_file) == (own_names, 2, tmp_path / "ca.pem")
    assert CorpusSettings.load().erase_hours == 6
    monkeypatch.setenv("YSYRY_ERASE_HOURS", "1")
    with pytest.raises(YsyryError, match=r"^YSYRY_ERASE_HOURS: "):
        CorpusSettings.load()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("erase_hour = 3", "unknown key 'erase_hour'; did you mean 'erase_hours'?"),
        ("Erase-Hours = 3", "did you mean 'erase_hours'?"),
        ("YSYRY_X_TOKEN = 'hunter22'", "did you mean 'x_token'?"),
        ("kafka = 'a:1'", "did you mean 'brokers' under [kafka]?"),
        ("topic = 'a'", "did you mean 'topic' under [kafka]?"),
        ("[kafka]\ncorpus = 'a'", "did you mean 'corpus', above any [section]?"),
        ("[kafka]\npasword = 'hunter22'", "did you mean 'password' under [kafka]?"),
        ("[elastic]\npassword = 'hunter22'", "did you mean 'password' under [elasticsearch]?"),
        ("zzz = 1", "unknown key 'zzz'; see docs/operations.md"),
        ("corpus =\xa0'a'", "no-break space"),
        ("corpus = true", "corpus: expected text"),
        ("\ntoken = hunter22", "line 2"),
        ('corpus = "C:\\Users\\ana"', "single quotes"),
        ('corpus = "C:\\new\\temp"', "single quotes"),
        ("corpus = 'ñ'".encode("utf-16"), "save it as UTF-8"),
        ("[kafka]\npartitions = 0", "kafka.partitions: Input should be greater"),
        ("[kafka]\npassword = 'hunter22'", "go together"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_without_its_value(use, content, message):
    use(content)
    with pytest.raises(YsyryError, match=re.escape(message)) as error:
        KafkaSettings.load(brokers="a:1")
    assert "mine.toml" in str(error.value)
    assert "hunter22" not in str(error.value)


def test_a_file_that_was_named_must_exist(monkeypatch):
    monkeypatch.setenv("YSYRY_SETTINGS", "absent.toml")
    with pytest.raises(YsyryError, match=r"absent\.toml: No such file"):
        CorpusSettings.load()


def test_the_manuals_example_reads_the_same_from_notepad(use):
    example = re.search("```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
    use(example)
    plain = settings_file.current().values
    use(example.replace("\n", "\r\n").encode("utf-8-sig"), "notepad.toml")
    assert settings_file.current().values == plain
    assert plain["YSYRY_KAFKA"] == "kafka-1.example:9093,kafka-2.example:9093"


def test_every_setting_has_a_key_and_is_in_the_manual():
    from ysyry.app.cli import cli

    kinds = [kind for name, kind in vars(settings).items() if re.fullmatch("[A-Z].*Settings", name)]
    fields = {k.variable(f) for k in kinds if hasattr(k, "variable") for f in k.model_fields}
    commands = [*cli.commands.values(), *cli.commands["collect"].commands.values()]
    used = fields | {option.envvar for command in commands for option in command.params}
    given_by_options = {None, "YSYRY_KAFKA_BROKERS", "YSYRY_ELASTICSEARCH_URL"}
    assert used - given_by_options == set(settings_file.VARIABLES.values())
    assert [k for k in settings_file.VARIABLES if f"`{k.rpartition('.')[2]}`" not in MANUAL] == []


def test_starting_imports_nothing_slow():
    code = "import sys, ysyry.app.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "click" in loaded.split()
    assert {"pydantic", "prometheus_client", "pythonjsonlogger", "numpy"}.isdisjoint(loaded.split())


@pytest.mark.parametrize("in_json", [False, True])
def test_no_secret_reaches_the_log(use, monkeypatch, capsys, in_json):
    use(f"mastodon_tokens = ['a.example=first-token']\n[kafka]\npassword = '{SECRET}'")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "of-the-store")
    monkeypatch.setattr(logging.root, "handlers", [])
    logs.configure(in_json)
    error = ValueError(f"first-token at https://ana:typed-in@a.example/, {SECRET!r}")
    logging.getLogger("library").error(
        "%s and of-the-store", SECRET, exc_info=error, extra={"asked": {"with": SECRET}}
    )
    written = capsys.readouterr().err
    assert not re.search("secret|first-token|of-the-store|typed-in", written)
    assert "[hidden] and [hidden]" in written
    if in_json:
        record = json.loads(written)
        assert record.keys() == {"time", "level", "logger", "message", "exception", "asked"}
