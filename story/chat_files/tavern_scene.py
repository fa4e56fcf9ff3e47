"""A scene for a SillyTavern chat: those who speak in it, from the library where it has them."""

from collections import Counter
from urllib.parse import unquote

from settings.character import fold
from settings.exchange.fields import Fields, given, name
from settings.exchange.lot import Lot
from settings.exchange.sources import Source
from settings.exchange.tavern import stem
from settings.lore import standing_note
from settings.scene import MAX_CAST, NARRATOR, Player, Scene
from settings.shelf import Data, unused
from story.line import Kind


def kind_of(message: Fields) -> Kind:
    if message.flag("is_user"):
        return "player"
    sort = Fields(message.table("extra")).text("type")
    return "narrator" if sort == "narrator" or (sort and message.flag("is_system")) else "character"


def scene_for(
    lot: Lot, source: Source, header: Fields, messages: list[Fields]
) -> tuple[Scene, dict[str, str]]:
    """Also what each speaker is called in it, since a cast's names must differ from the player's."""
    library, group = lot.library, lot.groups.get(source.path.stem, {})
    player = _player(lot, header, messages)
    taken = {fold(NARRATOR), fold(library.build_player(player).name if player else Player().name)}
    cast: list[Data] = []

    def seat(called: str, key: str | None) -> str:
        cast.append(given(use=key, name=unused(called, taken)))
        taken.add(fold(cast[-1]["name"]))
        return cast[-1]["name"]

    speakers = _speakers(lot, source, header, messages, in_group=bool(group))
    names = {called: seat(called, key) for called, key in speakers.items()}
    if bare := ", ".join(called for called, key in speakers.items() if not key):
        lot.warn(source, f"There is no card for {bare}; import it, and then this chat again.")
    muted = []
    for member in group.get("cast", ()):
        called = member.get("name") or library.characters.read(member["use"])["name"]
        if member["use"] not in speakers.values() and len(cast) < MAX_CAST:
            seat(called, member["use"])
        if called in group.get("muted", ()):
            muted += [card["name"] for card in cast if card.get("use") == member["use"]]
    metadata = Fields(header.get("chat_metadata"))
    note = metadata.text("note_prompt") or header.text("notes")  # the second is TavernAI's
    scene = given(
        title=" - ".join(filter(None, (group.get("title"), source.path.stem)))[:200],
        premise=metadata.text("scenario") or header.text("scenario") or group.get("premise"),
        order=group.get("order"),
        player=player,
        cast=cast,
        muted=muted,
        books=lot.books([*metadata.texts("world_info"), *lot.settings.books]),
        lore=note and [standing_note(note).model_dump()],
    )
    return library.build_scene(scene), names


def _stated(header: Fields, key: str) -> str:
    return "" if header.name(key) == "unused" else header.name(key)


def _player(lot: Lot, header: Fields, messages: list[Fields]) -> Data:
    last = next((message for message in reversed(messages) if kind_of(message) == "player"), Fields())
    if not (called := last.name("name") or _stated(header, "user_name")):
        return given(use=lot.persona)
    avatar = stem(unquote(last.text("force_avatar")).rpartition("file=")[2])
    return given(use=lot.find(lot.library.players, [avatar], called), name=unused(called, {fold(NARRATOR)}))


def _speakers(
    lot: Lot, source: Source, header: Fields, messages: list[Fields], in_group: bool
) -> dict[str, str | None]:
    """Their names, and their keys in the library."""
    spoken = [message for message in messages if kind_of(message) == "character"]
    cards = {message.name("name"): stem(message.get("original_avatar")) for message in spoken}
    speakers = list(dict.fromkeys(filter(None, [*map(name, header.texts("character_names")), *cards])))
    # A chat with one character is kept in a folder named after the card, in a file that starts with the name.
    path = source.path
    owner = path.parent.name if path.parent.parent.name == "chats" else path.stem.partition(" - ")[0]
    if not speakers and not in_group:
        speakers = [_stated(header, "character_name") or name(owner) or "Character"]
    if len(speakers) > MAX_CAST:
        lot.warn(source, f"The cast is the {MAX_CAST} who speak most; the others' lines stay.")
        counts = Counter(message.name("name") for message in spoken)
        speakers = sorted(speakers, key=lambda speaker: -counts[speaker])[:MAX_CAST]
    alone = [owner] if len(speakers) == 1 else []
    return {
        called: lot.find(lot.library.characters, [cards.get(called, ""), *alone], called)
        for called in speakers
    }
