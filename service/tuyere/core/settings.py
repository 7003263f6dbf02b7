"""Settings, each from an environment variable that starts with TUYERE_."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from tuyere_models.core.times import DAY, HOUR, MINUTE, parse_duration

Duration = Annotated[int, BeforeValidator(parse_duration)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TUYERE_", env_ignore_empty=True, validate_default=False, title="Settings"
    )

    plant: Path = Path("plant.toml")
    data_dir: Path = Path("tuyere-data")
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None

    # Limits of each worker process.
    database_connections: int = Field(default=16, ge=1)
    cache_mb: int = Field(default=80, ge=1)
    max_requests: int = Field(default=128, ge=1)

    thin_after: Duration | None = None
    thin_to: Duration = MINUTE

    # For the commands that are clients of a running service.
    url: str = "http://127.0.0.1:8000"
    api_key: SecretStr | None = None

    @field_validator("thin_after")
    @classmethod
    def _check_thin_after(cls, age: int | None) -> int | None:
        if age is not None and age < 7 * DAY:  # someone may write "6m" for six months
            raise ValueError('it must be "7d" or more')
        return age

    @field_validator("thin_to")
    @classmethod
    def _check_thin_to(cls, step: int) -> int:
        if not step or HOUR % step:
            raise ValueError('it must divide an hour, as "1min" and "10min" do')
        return step
