"""Every setting. Each is read from `COVSTAB_` and its name in capitals, unless an option gives it."""

from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from covstab.errors import InputError
from covstab.study.limits import Limits
from covstab_client.discovery import DEFAULT_PORT, default_state
from covstab_workers.cluster import check_address


class Settings(Limits, BaseSettings):
    model_config = SettingsConfigDict(env_prefix="COVSTAB_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(DEFAULT_PORT, ge=0, le=65535)
    state: Path = Field(default_factory=default_state)
    token: SecretStr | None = None
    ray: str | None = None
    cores: PositiveInt | None = None
    log_level: str = Field("info", pattern="(?i)^(debug|info|warning|error)$")

    max_body_bytes: PositiveInt = 2**26
    max_yaml_bytes: PositiveInt = 2**16  # YAML is a hundred times slower to parse than JSON.
    max_upload_bytes: PositiveInt = 2**30
    max_nesting: PositiveInt = 32
    max_queued_jobs: PositiveInt = 1000
    max_running_jobs: PositiveInt = 8

    @field_validator("state")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()  # Child processes have another working folder.

    @field_validator("ray")
    @classmethod
    def _names_a_head(cls, address: str | None) -> str | None:
        if address:
            check_address(address)
        return address or None

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})


def load_settings(**options: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        source = f"COVSTAB_{name.upper()}" if options.get(name) is None else f"--{name}"
        raise InputError(f"{source}: {first['msg'].removeprefix('Value error, ')}") from None
