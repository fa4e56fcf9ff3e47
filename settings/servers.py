"""The user's settings: `settings.toml` in the data folder, with the environment on top."""

import os
import tomllib
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator

from settings.errors import GreenroomError
from settings.files import Strict, read_toml, validate
from settings.home import home
from settings.hosting import Hosting

MIN_CONTEXT = 512


class Server(Strict):
    kind: Literal["openai", "ollama"] = "openai"
    url: str
    key: SecretStr = SecretStr("")
    key_env: str = ""
    context: int | None = Field(default=None, ge=MIN_CONTEXT)
    think_ahead: bool | None = None  # None: only if it runs on this machine
    parallel: bool | None = None  # None: as suits its kind
    timeout: float | None = Field(default=None, gt=0)  # seconds of silence

    @field_validator("url")
    @classmethod
    def _an_address(cls, url: str) -> str:
        try:
            urlsplit(url if "//" in url else f"//{url}").port  # noqa: B018
        except ValueError:  # its message may quote a password
            raise ValueError("this is not a server's address, such as http://127.0.0.1:8080/v1") from None
        return url

    @property
    def secret(self) -> str:
        return (os.environ.get(self.key_env) or self.key.get_secret_value()).strip()


class Settings(Strict):
    model: str = ""
    context: int | None = Field(default=None, ge=MIN_CONTEXT)
    auto_turns: int = Field(default=30, ge=1, le=500)
    think_ahead: bool = True
    voices: str = "browser"
    servers: dict[str, Server] = Field(default_factory=dict)
    hosting: Hosting = Field(default_factory=Hosting)


def load_settings() -> Settings:
    path = home() / "settings.toml"
    saved = validate(Settings, read_toml(path), path) if path.exists() else Settings()
    env = {name: value.strip() for name, value in os.environ.items() if value.strip()}
    context = env.get("GREENROOM_CONTEXT")
    if context and not (context.isdecimal() and int(context) >= MIN_CONTEXT):
        raise GreenroomError(f"GREENROOM_CONTEXT must be a number of tokens, {MIN_CONTEXT} or more.")
    try:
        usual = {
            "ollama": Server(kind="ollama", url=env.get("OLLAMA_HOST", "http://127.0.0.1:11434")),
            "openai": Server(
                url=env.get("OPENAI_BASE_URL", "https://api.openai.com/v1"), key_env="OPENAI_API_KEY"
            ),
            "openrouter": Server(url="https://openrouter.ai/api/v1", key_env="OPENROUTER_API_KEY"),
        }
    except ValidationError:
        raise GreenroomError(
            "OLLAMA_HOST or OPENAI_BASE_URL is not a server's address; correct it."
        ) from None
    return saved.model_copy(
        update={
            "model": env.get("GREENROOM_MODEL", saved.model),
            "context": int(context) if context else saved.context,
            "servers": usual | saved.servers,
            "hosting": _with_changes(saved.hosting, env.get("GREENROOM_HOSTING", "")),
        }
    )


def _with_changes(hosting: Hosting, changes: str) -> Hosting:
    """A Space has variables, but no settings file."""
    try:
        return Hosting.model_validate(dict(hosting) | tomllib.loads(f"table = {{{changes}}}")["table"])
    except tomllib.TOMLDecodeError:
        raise GreenroomError('Write GREENROOM_HOSTING like this: slots = 4, models = ["openai:x"]') from None
    except ValidationError as error:
        first = error.errors()[0]
        raise GreenroomError(f"In GREENROOM_HOSTING, key '{first['loc'][0]}': {first['msg']}.") from None
