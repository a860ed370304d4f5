"""Every setting that an operator can change, read from the environment."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split(value: object) -> object:
    return value.split() if isinstance(value, str) else value


_CommaSeparated = BeforeValidator(lambda value: value.replace(",", " ").split() if isinstance(value, str) else value)
_Upper = BeforeValidator(str.upper)
_Hours = tuple[PositiveFloat, PositiveFloat, PositiveFloat, PositiveFloat]


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WAKEIQ_", env_ignore_empty=True)

    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = user_data_path("wakeiq")
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], _Upper] = "WARNING"
    public_url: str = Field("", pattern=r"^(https?://[^/\s]+/?)?$")
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    index_cache_mb: PositiveInt = 512
    decay_hours: Annotated[_Hours, NoDecode, _CommaSeparated] = (12, 72, 336, 1)
    alert_urls: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    database_url: str = Field("", validation_alias="DATABASE_URL", pattern=r"^(postgres(ql)?://.*)?$")


def _read() -> Config:
    try:
        return Config()
    except ValidationError as error:
        names = ((str(problem["loc"][0]), problem["msg"]) for problem in error.errors())
        sys.exit("\n".join(f"{name if name.isupper() else 'WAKEIQ_' + name.upper()}: {why}" for name, why in names))


config = _read()
