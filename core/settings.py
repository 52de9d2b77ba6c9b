"""The settings that have no option, so that no secret is typed on a command line.

The environment overrides the settings file.
"""

import ssl
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, SecretStr, ValidationError, model_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from ysyry.core import settings_file
from ysyry.core.errors import YsyryError


class _Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="YSYRY_", env_ignore_empty=True)

    @classmethod
    def load(cls, **given: Any) -> Self:
        try:
            return cls(**given)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            file = settings_file.current()
            # A rule between several settings has no field of its own.
            places = map(file.place_of, map(cls.variable, first["loc"] or cls.model_fields))
            place = next(places) if first["loc"] else cls.variable("*")
            if any(not other.startswith("YSYRY_") for other in places):
                place += f" and {file.path}"
            raise YsyryError(f"{place}: {first['msg'].removeprefix('Value error, ')}") from None

    @classmethod
    def variable(cls, field: str | int) -> str:
        return f"{cls.model_config['env_prefix']}{field}".upper()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        values = settings_file.current().values
        own = {f: values[cls.variable(f)] for f in cls.model_fields if cls.variable(f) in values}
        return init_settings, env_settings, InitSettingsSource(settings_cls, own)


class DaemonSettings(_Settings):
    # After this long without progress a daemon is unhealthy, and after twice that it exits.
    stall_seconds: float = Field(180, ge=2, le=10**7)
    log_level: Literal["debug", "info", "warning", "error"] = "info"


class CorpusSettings(_Settings):
    author_key: SecretStr | None = Field(None, min_length=16)
    # Within this time, what was deleted leaves the disk.
    erase_hours: int = Field(24, ge=2, le=8760)

    @property
    def retention_hours(self) -> int:
        """How long replaced files stay, for readers that are still on an older version."""
        return self.erase_hours // 2

    @property
    def upkeep_seconds(self) -> float:
        return min(3600, self.erase_hours * 3600 / 4)


class TokenSettings(_Settings):
    # What `ysyry serve` asks of its clients.
    token: SecretStr | None = Field(None, min_length=16)
    x_token: SecretStr | None = None
    # As host=token, with commas between instances.
    mastodon_tokens: SecretStr | None = None

    def by_instance(self) -> dict[str, str]:
        listed = self.mastodon_tokens.get_secret_value() if self.mastodon_tokens else ""
        entries = [entry.partition("=") for entry in listed.split(",") if entry.strip()]
        if any(not token.strip("= ") for _, _, token in entries):
            place = settings_file.current().place_of("YSYRY_MASTODON_TOKENS")
            raise YsyryError(f"{place} must be HOST=TOKEN, with commas between several")
        return {name.strip().lower(): token for name, _, token in entries}


class _Connection(_Settings):
    username: str | None = None
    password: SecretStr | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None

    @model_validator(mode="after")
    def _has_both_halves(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("USERNAME and PASSWORD go together")
        return self

    @property
    def secret(self) -> str | None:
        return self.password.get_secret_value() if self.password else None

    def tls_context(self) -> ssl.SSLContext:
        """Always verifies the server's certificate and name."""
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.cert_file:
                context.load_cert_chain(self.cert_file, self.key_file)
        except OSError as error:
            files = ", ".join(str(f) for f in (self.ca_file, self.cert_file, self.key_file) if f)
            raise YsyryError(f"cannot load the certificates in {files}: {error}") from error
        return context


class KafkaSettings(_Connection):
    model_config = SettingsConfigDict(env_prefix="YSYRY_KAFKA_")

    brokers: str
    topic: str = Field("ysyry.posts", pattern=r"^[A-Za-z0-9_.-]{1,249}$")
    group: str = Field("ysyry", pattern=r"^[A-Za-z0-9_.-]{1,200}$")
    partitions: int = Field(6, ge=1, le=10_000)
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] | None = None
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"

    @model_validator(mode="after")
    def _has_credentials(self) -> Self:
        if self.protocol.startswith("SASL") and not self.username:
            raise ValueError(f"{self.protocol} needs a USERNAME and a PASSWORD")
        return self

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in self.brokers.split(",")]

    @property
    def protocol(self) -> str:
        """A password travels in the clear only if SASL_PLAINTEXT is asked for by name."""
        implied = "SSL" if self.ca_file or self.cert_file else "PLAINTEXT"
        return self.security_protocol or ("SASL_SSL" if self.username else implied)


class SearchSettings(_Connection):
    model_config = SettingsConfigDict(env_prefix="YSYRY_ELASTICSEARCH_")

    url: str
    index: str = Field("ysyry", pattern=r"^[a-z0-9]+([_.-][a-z0-9]+)*$", max_length=200)
    api_key: SecretStr | None = None
