"""Routes that set and test the owner's model servers. A key goes in, and never comes back out."""

import asyncio
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, SecretStr
from starlette.responses import Response

from engines.base import Engine
from engines.models import BUILTIN, Models
from greenroom.page.library.calls import Call, Json, Tell
from nodes.calling import Answer
from nodes.question import Question
from settings.errors import GreenroomError
from settings.files import UNSAVED, Strict, read_toml, validate, write_toml
from settings.home import home
from settings.servers import Settings, load_settings

_WRITING = threading.Lock()


class ServerForm(Strict):
    name: str
    kind: Literal["openai", "ollama"] = "openai"
    url: str
    key: SecretStr = SecretStr("")  # empty: keep the one that it has
    new: bool = False


class DefaultForm(BaseModel):
    model: str = ""
    context: int | None = None


async def models(call: Call) -> Json:
    return {"models": await call.studio.models.offered()}


def show(call: Call) -> Json:
    _only_the_owner(call)
    settings, saved = load_settings(), _saved()
    servers = [
        {
            "name": name,
            "kind": server.kind,
            "url": _shown(server.url),
            "keyed": bool(server.secret),
            "saved": name in saved.get("servers", {}),
        }
        for name, server in settings.servers.items()
    ]
    fixed = [key for key in ("model", "context") if os.environ.get(f"GREENROOM_{key.upper()}", "").strip()]
    return {"model": settings.model, "context": settings.context, "fixed": fixed, "servers": servers}


async def test(call: Call) -> Json:
    """Asks the server, as the form has it, for its models. Nothing is saved."""
    _only_the_owner(call)
    form = await call.form(ServerForm)

    def connect() -> Engine:  # a client takes a second to import
        settings = validate(Settings, {"servers": {form.name: _table(form)}}, Path(UNSAVED))
        return Models(settings).engine(f"{form.name}:")

    return {"models": await (await asyncio.to_thread(connect)).models()}


async def save(call: Call) -> Json:
    _only_the_owner(call)
    form = await call.form(ServerForm)
    return await _change(
        call, lambda saved: saved.setdefault("servers", {}).update({form.name: _table(form)})
    )


async def remove(call: Call) -> Json:
    _only_the_owner(call)
    name = call.query("name")

    def without(saved: Json) -> None:
        saved.get("servers", {}).pop(name, None)
        if str(saved.get("model")).startswith(f"{name}:"):
            del saved["model"]

    return await _change(call, without)


async def choose_default(call: Call) -> Json:
    _only_the_owner(call)
    chosen = (await call.form(DefaultForm)).model_dump(exclude_unset=True)
    return await _change(call, lambda saved: saved.update({key: v or None for key, v in chosen.items()}))


async def try_default(call: Call) -> Response:
    """A real call, since some servers list their models to any key."""
    _only_the_owner(call)

    async def work(tell: Tell) -> Json:
        engine = await call.studio.models.ready("", lambda text: tell({"text": text}))
        answer = Answer("test", Question(engine, (("Answer in one word.",), ("Hello?",)), 8))
        await answer.listen()
        return {"model": engine.name, "seconds": answer.report.seconds}

    return call.with_progress(work)


def _table(form: ServerForm) -> Json:
    """The server's table in the file. A key stays with its address, so that no form can send it elsewhere."""
    known = load_settings().servers.get(form.name)
    if known and form.new:
        raise GreenroomError(f"There is already a server called {form.name}.")
    if not known and (form.name == BUILTIN or not re.fullmatch(r"[\w-]{1,30}", form.name)):
        raise GreenroomError(f"Name the server with up to 30 letters, digits or hyphens, and not {BUILTIN}.")
    table = _saved().get("servers", {}).get(form.name) or (
        {"key_env": known.key_env or None} if known else {}
    )
    moved, key = not known or form.url != _shown(known.url), form.key.get_secret_value().strip()
    if moved and not re.match(r"https?://[^/\s]", form.url):
        raise GreenroomError("Give the server's address, such as http://127.0.0.1:8080/v1.")
    if not (key.isascii() and key.isprintable()):
        raise GreenroomError("That key has characters that no key has; copy it again.")
    table |= {"kind": form.kind, "url": known.url if known and not moved else form.url}
    if key or not known or _origin(form.url) != _origin(_shown(known.url)):
        table |= {"key": key or None, "key_env": None}
    return _stated(table)


async def _change(call: Call, change: Callable[[Json], object]) -> Json:
    def write() -> Settings:
        with _WRITING:
            change(saved := _saved())
            validate(Settings, _stated(saved), Path(UNSAVED))
            write_toml(home() / "settings.toml", saved)
            return load_settings()

    call.studio.models.reconfigure(await asyncio.to_thread(write))
    return {}


def _saved() -> Json:
    path = home() / "settings.toml"
    return read_toml(path) if path.exists() else {}


def _stated(table: Json) -> Json:
    return {key: value for key, value in table.items() if value is not None}


def _shown(url: str) -> str:
    """Without a password or a query, either of which may be a key."""
    return re.sub(r"[^/]*@", "", url).partition("?")[0]


def _origin(url: str) -> list[str]:
    return url.split("/")[:3]


def _only_the_owner(call: Call) -> None:
    if call.host.public:
        raise GreenroomError("Only the owner of this Greenroom can set its servers.")
