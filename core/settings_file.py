"""Names every setting, and reads the file that may give them.

Every command comes through here, so it does without pydantic, which is slow to import.
"""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ysyry.core.errors import InputError
from ysyry.core.texts import read_text

FILE_VARIABLE = "YSYRY_SETTINGS"
DEFAULT_FILE = Path("ysyry.toml")

_CONNECTION = "username password ca_file cert_file key_file"
_KEYS = {
    "": "corpus erase_hours author_key filter model wordlist state contact x_token mastodon_tokens "
    "token monitor stall_seconds log_format log_level",
    "kafka.": f"brokers topic group partitions security_protocol sasl_mechanism {_CONNECTION}",
    "elasticsearch.": f"url index api_key {_CONNECTION}",
}
# Each key of the file, and the variable that overrides it.
VARIABLES = {
    section + key: "YSYRY_" + (section + key).replace(".", "_").upper()
    for section, keys in _KEYS.items()
    for key in keys.split()
} | {"kafka.brokers": "YSYRY_KAFKA", "elasticsearch.url": "YSYRY_ELASTICSEARCH"}
SECRETS = [
    variable
    for key, variable in VARIABLES.items()
    if key.endswith(("token", "tokens", "password", "_key"))
]
_KEY_OF = {variable: key for key, variable in VARIABLES.items()}
_PATHS = ("corpus", "model", "wordlist", "state", "_file")
_LISTS = ("kafka.brokers", "mastodon_tokens")
_BACKSLASHES = "put a Windows path in single quotes, where a backslash is only itself"


class SettingsFile(NamedTuple):
    """`values` are by variable, as the environment would give them."""

    path: Path | None
    values: dict[str, str]

    def get(self, variable: str) -> str | None:
        return os.environ.get(variable) or self.values.get(variable)

    def place_of(self, variable: str) -> str:
        """Where the user has set it, for a message."""
        if variable in self.values and not os.environ.get(variable):
            return f"{self.path}: {_KEY_OF[variable]}"
        return variable


def current() -> SettingsFile:
    """The file that YSYRY_SETTINGS names, or else ysyry.toml in this folder, if there is one."""
    if named := os.environ.get(FILE_VARIABLE):
        return _read(Path(named).expanduser().absolute())
    return _read(DEFAULT_FILE.absolute()) if DEFAULT_FILE.exists() else SettingsFile(None, {})


def unknown_variables() -> Iterator[str]:
    """A complaint for each. They are not errors: Kubernetes makes such names from a Service's."""
    for name in sorted(os.environ):
        if name.startswith("YSYRY_") and name not in (*_KEY_OF, FILE_VARIABLE):
            names = {key.replace(".", "_"): variable for key, variable in VARIABLES.items()}
            names |= {v.removeprefix("YSYRY_").lower(): v for v in (*_KEY_OF, FILE_VARIABLE)}
            meant = [names[near] for near in _nearest(name.removeprefix("YSYRY_"), names)]
            yield f"{name} is not a setting, and is ignored{_suggestion(meant)}"


# A daemon keeps the settings that it started with.
@lru_cache
def _read(path: Path) -> SettingsFile:
    import tomllib

    try:
        tables = tomllib.loads(text := read_text(path, advice="save it as UTF-8"))
    except OSError as error:
        raise InputError(f"cannot read the settings in {path}: {error.strerror}") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        is_escape = "hex value" in str(error) or "Unescaped" in str(error)
        advice = _BACKSLASHES if is_escape else 'write each setting as key = "value"'
        if "\xa0" in text:
            advice = "it has a no-break space, as text copied from a page may; type a plain one"
        raise InputError(f"{path}: not TOML: {error}; {advice}") from None
    values = {}
    for key, value in _flattened(tables):
        if key not in VARIABLES:
            raise InputError(f"{path}: unknown key {key!r}{_suggestion(_keys_like(key))}")
        if given := _as_text(path, key, value):
            values[VARIABLES[key]] = given
    return SettingsFile(path, values)


def _flattened(tables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in tables.items():
        if isinstance(value, dict) and name not in VARIABLES:
            yield from ((f"{name}.{key}", inner) for key, inner in value.items())
        else:
            yield name, value


def _as_text(path: Path, key: str, value: Any) -> str:
    parts = value if key in _LISTS and isinstance(value, list) else [value]
    if any(type(part) not in (str, int, float) for part in parts):
        raise InputError(f"{path}: {key}: expected text in quotes, or a number")
    text = ",".join(map(str, parts))
    if not (text and key.endswith(_PATHS)) or "://" in text:
        return text
    if any(letter < " " for letter in text):
        raise InputError(f"{path}: {key} has a control character; {_BACKSLASHES}")
    return str(path.parent / Path(text).expanduser())


def _keys_like(key: str) -> list[str]:
    """Worded as they are written. A right key in the wrong section is the commonest slip."""
    plain = key.lower().replace("-", "_")
    last = plain.rpartition(".")[2]
    found = (
        [k for k, name in VARIABLES.items() if last.upper() in (name, name.removeprefix("YSYRY_"))]
        or [k for k in _nearest(plain, VARIABLES) if k.endswith(f".{last}")]
        or [k for k in VARIABLES if k.endswith(f".{last}")]
        or _nearest(plain, VARIABLES)
    )
    return [
        f"{name!r} under [{section}]"
        if section
        else f"{name!r}{', above any [section]' * ('.' in key)}"
        for section, _, name in (k.rpartition(".") for k in found)
    ]


def _nearest(name: str, names: Iterable[str]) -> list[str]:
    import difflib

    return difflib.get_close_matches(name.lower(), list(names), n=1)


def _suggestion(meant: list[str]) -> str:
    return f"; did you mean {' or '.join(meant)}?" if meant else "; see docs/operations.md"
