"""What the owner of a public Greenroom offers to visitors, and within which limits."""

import os
from typing import Annotated

from pydantic import Field, PositiveInt

from settings.files import Strict
from settings.scene import MAX_CAST

MEGABYTE = 10**6
PROVIDERS = {
    "openrouter": "https://openrouter.ai/api/v1",
    "openai": "https://api.openai.com/v1",
    "huggingface": "https://router.huggingface.co/v1",
}
Origin = Annotated[str, Field(pattern=r"^https?://[\w.*:\[\]-]+$")]


def on_space() -> bool:
    """Whether this is a Hugging Face Space, which anybody can open."""
    return bool(os.environ.get("SPACE_ID"))


class Hosting(Strict):
    models: tuple[str, ...] = ()  # besides the default
    providers: dict[str, str] = PROVIDERS  # where a visitor's own key may be used
    embedded_in: tuple[Origin, ...] = Field(
        default_factory=lambda: ("https://huggingface.co",) if on_space() else ()
    )
    slots: PositiveInt | None = None  # replies written at once

    # For each visitor
    line: PositiveInt = 2000  # characters
    cast: int = Field(default=6, ge=1, le=MAX_CAST)
    words: PositiveInt = 300  # in a reply
    run: int = Field(default=20, ge=1, le=500)  # replies to one command
    replies_a_minute: PositiveInt = 20
    commands_a_minute: PositiveInt = 120
    replies_a_day: PositiveInt = 300
    upload_mb: PositiveInt = 5
    storage_mb: PositiveInt = 20
    keep_days: PositiveInt = 7

    # For all together
    total_replies_a_day: int = Field(default=3000, ge=0)
    total_mb_a_day: PositiveInt = 1000
    visitors: PositiveInt = 500  # held in memory
