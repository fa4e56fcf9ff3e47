"""Two small apps' settings: a group chat's `bots_config.json`, and the dual-mind bot's `settings.json`."""

from typing import Any

from settings.character import Character
from settings.errors import GreenroomError
from settings.exchange.fields import Fields, given, rows, table
from settings.exchange.plain import WEIGHTS, plain
from settings.shelf import Data

_WHO = ("role", "personality", "background", "speech_pattern")


def is_bots_config(document: Any) -> bool:
    return any("name" in table(bot) for bot in rows(table(document).get("characters")))


def read_bots(document: Data) -> list[Data]:
    bots = [Fields(bot) for bot in rows(document["characters"]) if bot]
    if nameless := [place for place, bot in enumerate(bots, 1) if not bot.name("name")]:
        raise GreenroomError(f"Its character number {nameless[0]} has no name.")
    return [
        given(name=bot.name("name"), personality=bot.text("personality"), model=bot.text("model"))
        for bot in bots
    ]


def is_dual_mind(document: Any) -> bool:
    """Other programs have a `character` too, whose greeting and definition this reader would lose."""
    who = table(table(document).get("character")).keys()
    return bool(who) and (
        who <= {"name", *_WHO} or "speech_pattern" in who or "processing_weights" in document
    )


def read_dual_mind(document: Data) -> Data:
    file = Fields(document)
    who, weights, rules = (
        Fields(file.get(key)) for key in ("character", "processing_weights", "integration_rules")
    )
    if not who.name("name"):
        raise GreenroomError("Its character has no name.")
    shares = given(**{key: weights.number(f"{key}_percentage", least=0, most=100) for key in WEIGHTS})
    scale = 100 if any(0 < share < 1 for share in shares.values()) and sum(shares.values()) < 2 else 1
    balance, priority = rules.text("balance_method"), rules.text("user_preference_priority")
    aims = (balance, priority and f"the user's preferences (priority: {priority})")
    minds = {key: _mind(Fields(file.get(f"{key}_processing"))) for key in WEIGHTS}
    minds["finalize"] = given(style=rules.text("output_tone"), focus="; ".join(filter(None, aims)))
    character = given(
        name=who.name("name"),
        **{key: who.text(key) for key in _WHO},
        **{key: min(100, round(share * scale)) for key, share in shares.items()},
        minds=minds,
    )
    return plain(Character, character)


def _mind(mind: Fields) -> Data:
    forms = ", ".join(mind.texts("preferred_structures"))
    style = "; ".join(filter(None, (mind.text("style"), forms and f"prefer {forms}")))
    return given(style=style, focus=mind.text("focus"), avoid=mind.texts("avoid"))
