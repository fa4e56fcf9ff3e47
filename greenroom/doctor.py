"""`greenroom doctor`: which server and model would be used, and how to fix what is missing."""

import asyncio

from engines.base import ModelError
from engines.builtin import weights
from engines.models import BUILTIN, Models
from settings.home import home
from settings.servers import load_settings


def doctor() -> bool:
    """Prints the findings, and returns whether a chat would work. It downloads nothing."""
    return asyncio.run(_examine(Models(load_settings())))


async def _examine(models: Models) -> bool:
    print(f"Data folder: {home()}\n\nServers")
    for server in models.servers():
        engine = models.engine(f"{server}:")
        try:
            found = ", ".join((await engine.models())[:20]) or "no chat model yet"
        except ModelError as error:
            found = str(error)
        print(f"  {server} ({'the built-in engine' if server == BUILTIN else engine.address}): {found}")
    print()
    try:
        print(await _verdict(models))
    except ModelError as error:
        print(f"Not ready. {error}")
        return False
    return True


async def _verdict(models: Models) -> str:
    name = await models.default()
    server, model = models.split(name)
    if server == BUILTIN:
        return _builtin(model)
    engine = models.engine(name)
    offered = await engine.models()
    await engine.prepare(print)
    if not engine.any_name and not {model, f"{model}:latest"}.intersection(offered):
        raise engine.missing()
    return (
        f"Ready. A chat would use {engine.name} at {engine.address}, with {engine.context} tokens of context."
    )


def _builtin(wanted: str) -> str:
    model = next(filter(weights.available, [wanted] if wanted else weights.DEFAULTS), None)
    if model is None:
        raise ModelError(
            f"{wanted or 'The default model'} is not on this machine and cannot be downloaded; "
            "connect to huggingface.co, start Ollama, or set GREENROOM_MODEL=local:FILE.gguf."
        )
    state = "already on this machine" if weights.on_disk(model) else "downloaded on first use"
    notice = "" if model in (wanted, weights.BEST) else f"\n{weights.smaller_model_notice(model)}"
    return f"Ready. A chat would use the built-in engine with local:{model}, {state}.{notice}"
