"""Finds the GGUF file for a `local:` model, downloading it once."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import httpx2
import huggingface_hub as hub
from huggingface_hub.errors import EntryNotFoundError

from engines import downloads
from engines.base import ModelError, Progress
from settings.home import user_path

BEST = "unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf"
BEST_ON_OLLAMA = "qwen3:4b-instruct-2507-q4_K_M"
SMOL = "HuggingFaceTB/SmolLM2-"
DEFAULTS = (BEST, f"{SMOL}1.7B-Instruct", f"{SMOL}135M-Instruct")
HUB_ERRORS = (OSError, ValueError, EntryNotFoundError, httpx2.HTTPError)


def smaller_model_notice(model: str) -> str:
    return (
        f"The default model (Qwen3 4B) could not be downloaded, so this is {model.split('/')[-1]}, a smaller "
        "model that writes less well. For the better one, restart when huggingface.co can be reached, "
        f"or install Ollama and run `ollama pull {BEST_ON_OLLAMA}`."
    )


def on_disk(model: str) -> Path | None:
    if (path := user_path(model)).is_file():
        return path
    if model.startswith(SMOL):
        return _converted(model) if _converted(model).exists() else None
    try:
        return downloads.cached(*_hub_file(model))
    except HUB_ERRORS:
        return None


def available(model: str) -> bool:
    """Whether `fetch` would succeed, found out without downloading."""
    try:
        return bool(on_disk(model)) or downloads.offered(*_hub_file(model))
    except HUB_ERRORS:
        return False


def fetch(model: str, progress: Progress) -> Path:
    if path := on_disk(model):
        return path
    try:
        if model.startswith(SMOL):
            return _fetch_and_convert(model, progress)
        return _download(*_hub_file(model), progress)
    except HUB_ERRORS as error:
        full = isinstance(error, OSError) and error.strerror
        raise ModelError(
            f"The model {model} is not a file here and could not be fetched from the Hugging Face Hub"
            f"{f' ({full})' if full else ''}; check its name and your connection, or use Ollama."
        ) from None


def _hub_file(model: str) -> tuple[str, str]:
    """The repository and file meant by `OWNER/REPO` or `OWNER/REPO/FILE`."""
    if model.startswith(("/", ".", "~")):
        raise FileNotFoundError
    owner, name, *file = model.split("/", 2)
    repo = f"{owner}/{name}"
    if file or model.startswith(SMOL):
        return repo, file[0] if file else "model.safetensors"
    cached = Path(hub.constants.HF_HUB_CACHE, f"models--{owner}--{name}").glob("snapshots/*/*.gguf")
    files = [path.name for path in cached] or hub.list_repo_files(repo)
    models = [file for file in files if file.endswith(".gguf") and "mmproj" not in file]
    return repo, min(models, key=lambda file: "q4_k_m" not in file.lower())


def _converted(model: str) -> Path:
    return hub.cached_assets_path("greenroom", model) / "q8_0.gguf"


def _fetch_and_convert(model: str, progress: Progress) -> Path:
    from engines.builtin.convert import FILES, convert

    paths = [_download(model, file, progress) for file in FILES]
    target = _converted(model)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:  # a half-written model is never found
        partial = Path(scratch, target.name)
        convert(paths[-1].parent, partial, _bar(f"Preparing {model}", progress))
        return partial.replace(target)


def _download(repo: str, file: str, progress: Progress) -> Path:
    return downloads.download(repo, file, _bar(f"Downloading {repo}", progress))


def _bar(label: str, progress: Progress) -> Callable[[float], None]:
    return lambda share: progress(f"{label} {'█' * round(share * 20):░<20} {share:.0%}")
