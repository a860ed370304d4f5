"""Every setting that an operator can change, read from the environment."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split(value: object) -> object:
    return value.split() if isinstance(value, str) else value


_CommaSeparated = BeforeValidator(lambda value: value.replace(",", " ").split() if isinstance(value, str) else value)
_Upper = BeforeValidator(str.upper)
_Hours = tuple[PositiveFloat, PositiveFloat, PositiveFloat, PositiveFloat]

DEFAULT_EMBEDDING_MODEL = "ibm-granite/granite-embedding-107m-multilingual"


class _Folder(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WAKEIQ_", env_ignore_empty=True, extra="ignore")

    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = user_data_path("wakeiq")


class Config(_Folder):
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], _Upper] = "WARNING"
    log_format: Literal["plain", "json"] = "plain"
    public_url: Annotated[
        str, Field(pattern=r"^(https?://[^/\s]+/?)?$"), AfterValidator(lambda url: url.rstrip("/"))
    ] = ""
    secret_key: SecretStr = SecretStr("")
    metrics_token: SecretStr = SecretStr("")
    rate_limit: PositiveInt = 60_000
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    index_cache_mb: PositiveInt = 512
    decay_hours: Annotated[_Hours, NoDecode, _CommaSeparated] = (12, 72, 336, 1)
    alert_urls: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    dedup_threshold: float = Field(0.85, validation_alias="ACE_DEDUP_THRESHOLD", gt=0, le=1)
    # Only this turns the LLM on. A key that merely sits in the environment does not.
    llm_provider: Literal["openai", "lmstudio"] | None = Field(None, validation_alias="LLM_PROVIDER")
    llm_sessions: bool = False
    llm_timeout: PositiveFloat = 60
    llm_context_tokens: int | None = Field(None, ge=2048)
    openai_api_key: SecretStr = Field(SecretStr(""), validation_alias="OPENAI_API_KEY")
    openai_base_url: str = Field("https://api.openai.com/v1", validation_alias="OPENAI_BASE_URL")
    openai_model: str = Field("gpt-6-luna", validation_alias="OPENAI_MODEL")
    openai_embedding_model: str = Field("text-embedding-3-small", validation_alias="OPENAI_EMBEDDING_MODEL")
    lmstudio_api_key: SecretStr = Field(SecretStr(""), validation_alias="LMSTUDIO_API_KEY")
    lmstudio_base_url: str = Field("http://127.0.0.1:1234/v1", validation_alias="LMSTUDIO_BASE_URL")
    lmstudio_model: str = Field("local-model", validation_alias="LMSTUDIO_MODEL")
    database_url: str = Field("", validation_alias="DATABASE_URL", pattern=r"^(postgres(ql)?://.*)?$")
    redis_url: str = Field("", validation_alias="REDIS_URL")

    @property
    def uses_redis(self) -> bool:
        """On a laptop a REDIS_URL is some other project's."""
        return bool(self.redis_url and self.database_url)


def _read() -> Config:
    try:
        # A server that a hook or a service manager starts has no shell to take its settings from.
        return Config(_env_file=_Folder().data_dir / "wakeiq.env")
    except ValidationError as error:
        names = ((str(problem["loc"][0]), problem["msg"]) for problem in error.errors())
        sys.exit("\n".join(f"{name if name.isupper() else 'WAKEIQ_' + name.upper()}: {why}" for name, why in names))


config = _read()
