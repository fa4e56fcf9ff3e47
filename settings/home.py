"""Where the user's data lives."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    chosen = os.environ.get("GREENROOM_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("greenroom", appauthor=False)
