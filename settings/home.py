"""Where the user's data lives."""

import os
from pathlib import Path

from platformdirs import user_data_path


def user_path(text: str | Path) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111  (Path's own raises on "~nobody")


def home() -> Path:
    chosen = os.environ.get("GREENROOM_HOME")
    return user_path(chosen).absolute() if chosen else user_data_path("greenroom", appauthor=False)
