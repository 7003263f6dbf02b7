"""Settings, each from an environment variable that starts with TUYERE_."""

from pathlib import Path

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TUYERE_", env_ignore_empty=True)

    plant: Path = Path("plant.toml")
    data_dir: Path = Path("tuyere-data")
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None

    # For the commands that are clients of a running service.
    url: str = "http://127.0.0.1:8000"
    api_key: SecretStr | None = None
