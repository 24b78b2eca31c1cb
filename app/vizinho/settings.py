"""The server's settings: a flag beats a `VIZINHO_*` variable, which beats the TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from vizinho.errors import InvalidInputError
from vizinho.machine import usable_memory
from vizinho.vocabulary import MAX_NUMBER

# A small file that unpacks to more than this is not quick to read.
QUICK_UNPACKED_BYTES = 2**23


class Settings(BaseSettings):
    """Every setting; config/vizinho.example.toml explains each."""

    model_config = SettingsConfigDict(env_prefix="VIZINHO_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: int = Field(1, ge=1)
    threads: int | None = Field(None, ge=1)
    search: Literal["auto", "flat"] = "auto"
    access_log: bool = True
    greeting: bool = False

    data_dir: Path = Path("vizinho-data")
    database_url: SecretStr | None = None
    ray_address: str | None = None

    embedding_model: str = Field("Xenova/all-MiniLM-L6-v2", min_length=1)

    api_key: SecretStr | None = Field(None, min_length=1)
    predict_key: SecretStr | None = Field(None, min_length=1)
    cors_origins: Annotated[list[str], NoDecode] = []

    max_upload_bytes: int = Field(2 * 2**30, ge=1)
    max_predict_bytes: int = Field(64 * 2**20, ge=1)
    memory_budget: int = Field(default_factory=lambda: usable_memory() // 2, ge=1)
    max_request_memory: int = Field(default_factory=lambda: min(2**30, usable_memory() // 8), ge=1)
    max_neighbors: int = Field(10_000_000, ge=1)
    max_file_neighbors: int = Field(1_000_000_000, ge=1)
    max_number: float = Field(MAX_NUMBER, gt=0, le=MAX_NUMBER)
    max_waiting: int = Field(1024, ge=1)

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, origins: str | list[str]) -> list[str]:
        listed = origins.strip("[]").split(",") if isinstance(origins, str) else origins
        return [str(origin).strip(' "').rstrip("/").lower() for origin in listed if origin]

    @property
    def max_parsed_bytes(self) -> int:
        return self.max_request_memory // 4

    @property
    def max_encoded_bytes(self) -> int:
        return min(self.max_request_memory // 2, self.memory_budget // 4)

    @property
    def max_answer_bytes(self) -> int:
        """An answer is held twice while its parts are joined, and so takes the last quarter."""
        return self.max_request_memory // 8

    def max_unpacked_bytes(self, only_if_quick: bool) -> int:
        return (
            min(self.memory_budget, QUICK_UNPACKED_BYTES) if only_if_quick else self.memory_budget
        )

    @property
    def store_url(self) -> str:
        """The database's URL: the one given, else a SQLite file in the data folder."""
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.data_dir.resolve() / 'vizinho.db'}"


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Merge the TOML file, the environment and the flags that were given."""
    try:
        from_file = tomllib.loads(config.read_text("utf-8-sig")) if config else {}
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"Cannot read the settings in {config}: {error}") from error
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**(from_file | EnvSettingsSource(Settings)() | given))
    except ValidationError as error:
        # Pydantic's own text repeats the value, which may be a key.
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise InvalidInputError(f"Bad settings. {faults}") from None
