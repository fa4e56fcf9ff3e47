"""Files from the Hugging Face Hub."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants
from tqdm import tqdm

# The hub's HTTP client overflows on the huge values that people set to mean "never".
TIMEOUT_SECONDS = constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 60 * 60)


def cached(repo: str, file: str) -> Path | None:
    """Costs no request."""
    found = hub.try_to_load_from_cache(repo, file)
    return Path(found) if isinstance(found, str) else None


def offered(repo: str, file: str) -> bool:
    return bool(hub.get_hf_file_metadata(hub.hf_hub_url(repo, file), timeout=TIMEOUT_SECONDS))


def download(repo: str, file: str, show: Callable[[float], None] = lambda _: None) -> Path:
    """Prints nothing; `show` is told the share that has arrived."""

    class Relay(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            options.update(file=io.StringIO(), disable=False)
            super().__init__(*args, **options)

        def display(self, *args: Any, **options: Any) -> None:
            show(self.n / self.total if self.total else 0)

    return Path(hub.hf_hub_download(repo, file, tqdm_class=Relay))
