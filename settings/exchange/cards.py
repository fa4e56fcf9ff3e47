"""Character cards: V1, V2, V3, Pygmalion's and text-generation-webui's in; V2 or V3 out."""

from copy import deepcopy
from typing import Any

from settings.character import Character
from settings.errors import GreenroomError
from settings.exchange.configs import is_dual_mind, read_dual_mind
from settings.exchange.fields import Fields, given, name, rows, table
from settings.exchange.lorebooks import OURS, difference, read_lore, write_lore
from settings.exchange.plain import WEIGHTS, plain
from settings.pictures import is_picture
from settings.shelf import Data

V2 = {"spec": "chara_card_v2", "spec_version": "2.0"}
V3 = {"spec": "chara_card_v3", "spec_version": "3.0"}
_TEXTS = {  # our key, and its spellings with the standard one first
    "name": ("name", "char_name", "bot"),
    "background": ("description", "char_persona", "context"),
    "personality": ("personality",),
    "scenario": ("scenario", "world_scenario"),
    "examples": ("mes_example", "example_dialogue"),
    "system_prompt": ("system_prompt",),
    "last_instruction": ("post_history_instructions",),
    "nickname": ("nickname",),
    "notes": ("creator_notes", "creatorcomment"),
}
_GREETING = ("first_mes", "char_greeting", "greeting")
_TELLING = {"first_mes", "mes_example", "personality", "char_name", "char_persona", "char_greeting"}
# Other programs read only the standard fields, so these are told again at the end of the description.
_RETOLD = ("role", "appearance", "secret", "aim", "stance", "speech_pattern")


def is_card(document: Any) -> bool:
    card = table(document)
    keys = card.keys() - {"data"} | table(card.get("data")).keys()
    # Any file may have a name and a description, so those alone tell only if there is nothing else.
    bare = {"name"} < keys <= {"name", "description", "scenario", "greeting"}
    textgen = "context" in keys and bool(keys & {"name", "greeting"})
    return _labelled(card) or bool(keys & _TELLING) or bare or textgen or is_dual_mind(card)


def fields_of(card: Data) -> Fields:
    """SillyTavern repeats some fields beside `data`, where they may be stale."""
    return Fields(card.get("data"), card)


def name_in(card: Data) -> str:
    return Fields(card.get("data"), card, card.get("character")).name(*_TEXTS["name"])


def read_card(card: Data, fallback_name: str = "") -> Data:
    """The character, as the library writes one. A `portrait` in it, even an empty one, is not a picture."""
    if is_dual_mind(card) and "data" not in card:
        return read_dual_mind(card)
    fields = fields_of(card)
    if _labelled(card) and not fields.text(*_TEXTS["name"], *_GREETING, "description"):
        raise GreenroomError("This card is empty: its `data` has no name, description or greeting.")
    extensions = Fields(fields.table("extensions"), card)
    standard = given(
        **{key: fields.text(*spellings) for key, spellings in _TEXTS.items()},
        greetings=list(filter(None, [fields.text(*_GREETING), *fields.texts("alternate_greetings")])),
        group_greetings=fields.texts("group_only_greetings"),
        reminder=Fields(extensions.table("depth_prompt")).text("prompt"),
        talkativeness=extensions.number("talkativeness", least=0, most=1),
        tags=fields.texts("tags", commas=True),
        lore=read_lore(fields.table("character_book")),
    )
    standard["name"] = name_in(card) or name(fallback_name) or "Unnamed"
    ours = {key: value for key, value in extensions.table(OURS).items() if key in Character.model_fields}
    if is_picture(ours.get("portrait")):  # a path on somebody's machine
        del ours["portrait"]
    if "background" in standard and (retold := _retold(ours)):
        standard["background"] = standard["background"].removesuffix(retold)
    return plain(Character, standard | ours) | {key: ours[key] for key in ours.keys() & {"portrait"}}


def write_card(character: Data, original: Data, *, pictured: bool = True) -> Data:
    """The original card, changed only where the character differs from it."""
    now = _complete(character)
    card = deepcopy(original)
    standard = isinstance(card.get("data"), dict)
    was = _complete(read_card(card)) if standard else dict.fromkeys(now)
    data = card["data"] = card["data"] if standard else _blank(card)
    extensions = data["extensions"] = table(data.get("extensions"))

    def put(spellings: tuple[str, ...], value: Any) -> None:
        for holder in (data, card):
            holder.update(dict.fromkeys(holder.keys() & spellings, value))
        data[spellings[0]] = value

    changed = {
        key for key in now if now[key] != was[key] and (standard or now[key] or key == "talkativeness")
    }
    for key in changed & _TEXTS.keys():
        put(_TEXTS[key], now[key])
    if changed & {"background", *_RETOLD}:
        put(_TEXTS["background"], f"{now['background']}\n\n{_retold(now)}".strip())
    if "greetings" in changed:
        put(_GREETING, "".join(now["greetings"][:1]))
        data["alternate_greetings"] = now["greetings"][1:]
    if "group_greetings" in changed:
        data["group_only_greetings"] = now["group_greetings"]
    if "tags" in changed:
        put(("tags",), now["tags"])
    if "talkativeness" in changed:
        extensions["talkativeness"] = now["talkativeness"]
    if "reminder" in changed:
        extensions["depth_prompt"] = (
            {"depth": 4} | table(extensions.get("depth_prompt")) | {"prompt": now["reminder"]}
        )
    if "lore" in changed:
        data["character_book"] = write_lore(now["lore"], fields_of(card).table("character_book"))

    if not (standard and is_v3(card)):
        card |= V3 if now["nickname"] or now["group_greetings"] else V2
    if is_v3(card):
        data.setdefault("group_only_greetings", [])
    extensions[OURS] = given(**{key: now[key] for key in (*WEIGHTS, *_RETOLD)})
    lost = difference(now, _complete(read_card(card)))
    extensions[OURS] |= {key: value for key, value in lost.items() if key in Character.model_fields}
    if not pictured:  # so that the blank picture does not become the portrait
        extensions[OURS]["portrait"] = now["portrait"]
    return card


def icon_of(card: Data) -> Data:
    icons = [asset for asset in rows(fields_of(card).get("assets")) if table(asset).get("type") == "icon"]
    return min(icons, key=lambda icon: icon.get("name") != "main", default={})


def embedded_path(asset: Data) -> str:
    """Where in a CHARX an asset is. The standard misspells the scheme, and some programs correct it."""
    scheme, _, path = str(asset.get("uri")).partition("://")
    return path if scheme in ("embeded", "embedded") else ""


def is_v3(card: Data) -> bool:
    return _labelled(card) and str(card["spec"]) >= V3["spec"]


def is_newer(card: Data) -> bool:
    major = str(card.get("spec_version")).partition(".")
    return is_v3(card) and major[0].isdecimal() and (major[0], major[2].strip("0")) > ("3", "")


def _labelled(card: Data) -> bool:
    return str(card.get("spec")).startswith("chara_card")


def _complete(character: Data) -> Data:
    """Every key that a card carries, with a picture left out."""
    full = {"notes": "", "tags": []} | plain(Character, character, defaults=True)
    full.pop("original", None)
    return full | ({"portrait": ""} if is_picture(full["portrait"]) else {})


def _blank(card: Data) -> Data:
    """The fields that V2 requires."""
    texts = ("name", "description", "personality", "scenario", "first_mes", "mes_example", "creator_notes")
    more = ("system_prompt", "post_history_instructions", "creator", "character_version")
    card.update(dict.fromkeys(card.keys() & {*_GREETING, *(s for key in _TEXTS.values() for s in key)}, ""))
    return (
        dict.fromkeys((*texts, *more), "")
        | {"alternate_greetings": [], "tags": []}
        | {key: card[key] for key in ("creator", "character_version", "extensions") if card.get(key)}
    )


def _retold(character: Data) -> str:
    told = ((key.replace("_", " ").capitalize(), character.get(key)) for key in _RETOLD)
    return "\n".join(f"{label}: {text}" for label, text in told if text)
