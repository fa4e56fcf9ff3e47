"""Lore in a card's `character_book`, and in SillyTavern's world info."""

import re
from collections import defaultdict
from contextlib import suppress
from copy import deepcopy
from typing import Any

from settings.errors import GreenroomError
from settings.exchange.fields import Fields, given, rows, table
from settings.files import validate
from settings.lore import LoreEntry
from settings.shelf import Data

MAX_ENTRIES = 20_000
OURS = "greenroom"  # our key in any `extensions`
_LOGIC = ("any", "not_all", "none", "all")
_SPELLINGS = {  # in a book's `extensions`, and in world info
    "case_sensitive": "caseSensitive",
    "match_whole_words": "matchWholeWords",
    "scan_depth": "scanDepth",
    "exclude_recursion": "excludeRecursion",
    "prevent_recursion": "preventRecursion",
    "delay_until_recursion": "delayUntilRecursion",
}
_MARKS_OF_SILLYTAVERN = {"position", "display_index", "probability", *_SPELLINGS}
_TWINS = {"keys": "key", "secondary_keys": "keysecondary", "insertion_order": "order", "enabled": "disable"}
_BARE_PATTERN = re.compile(r"(?!/.+/[a-z]*$).*[\\|^$*+?.(\[]", re.DOTALL)


def book_in(document: Any) -> Data | None:
    """The table that holds `entries`, if this is a file of lore."""
    if table(document).get("spec") == "lorebook_v3" or table(document).get("type") == "risu":
        document = document.get("data")
    if isinstance(document, list) and document and table(document[0]).keys() & {"key", "keys"}:
        return {"entries": document}
    return document if "entries" in table(document) else None


def is_foreign(document: Data) -> bool:
    """NovelAI's, Agnai's or RisuAI's lore, which we read but cannot write."""
    return "lorebookVersion" in document or document.get("kind") == "memory" or document.get("type") == "risu"


def read_lore(book: Data) -> list[Data]:
    return [entry.model_dump(mode="json", exclude_defaults=True) for _, entry in _pairs(book)]


def write_lore(lore: list[Data], original: Data, *, world_info: bool = False) -> Data:
    """The original book, changed only where `lore` differs from it."""
    book = deepcopy(original)
    entries = [LoreEntry.model_validate(entry) for entry in lore]
    pairs = _pairs(book)
    if pairs and entries == [entry for _, entry in pairs]:
        return book
    world_info = world_info and not isinstance(book.get("entries"), list)
    ids = (str(raw.get("uid", raw.get("id"))) for raw, _ in pairs)
    unused = 1 + max((int(uid) for uid in ids if re.fullmatch("[0-9]{1,15}", uid)), default=-1)
    written = []
    for place, (entry, (raw, was)) in enumerate(zip(entries, _matched(entries, pairs), strict=True)):
        fresh = {"uid": unused + place} if world_info else {"id": unused + place}
        written.append(raw if entry == was else _write(entry, raw or fresh, book, world_info))
    if not world_info:
        return {"extensions": {}} | book | {"entries": written}
    if _in_order(written) != written:
        written = [raw | {"displayIndex": place} for place, raw in enumerate(written)]
    keys = [str(raw.get("uid")) for raw in written]
    return book | {
        "entries": dict(
            zip(keys, written, strict=True) if len(set(keys)) == len(keys) else enumerate(written)
        )
    }


def _pairs(book: Data) -> list[tuple[Data, LoreEntry]]:
    listed = book.get("entries")
    if not isinstance(listed, list | dict | None) or any(raw and not table(raw) for raw in rows(listed)):
        raise GreenroomError("Its `entries` are not entries of lore.")
    if len(rows(listed)) > MAX_ENTRIES:
        raise GreenroomError(f"It has more than the limit of {MAX_ENTRIES:,} entries of lore.")
    entries = list(filter(None, rows(listed)))
    return [(raw, _read(raw, book)) for raw in (_in_order(entries) if isinstance(listed, dict) else entries)]


def _in_order(entries: list[Data]) -> list[Data]:
    """As SillyTavern lists world info, whatever the order of the file."""
    with suppress(GreenroomError):  # some programs' ids are words
        return sorted(entries, key=lambda raw: Fields(raw).number("displayIndex", "uid") or 0)
    return entries


def _as_world_info(raw: Data) -> Data:
    """Chub's lorebooks say everything in both spellings, and SillyTavern edits only its own."""
    stale = {key for key, twin in (_TWINS | _SPELLINGS).items() if raw.get(twin) is not None}
    return {key: value for key, value in raw.items() if key not in stale}


def _read(raw: Data, book: Data) -> LoreEntry:
    extensions = table(raw.get("extensions"))
    entry, own, rules = Fields(extensions, raw), Fields(raw), Fields(book)
    if isinstance(book.get("entries"), dict):
        own = Fields(fresh := _as_world_info(raw))
        entry = Fields(fresh, extensions)

    def either(key: str) -> tuple[str, str]:
        return key, _SPELLINGS[key]

    keys = own.texts("keys", "key", "keywords", commas=True)
    # SillyTavern sets this on every entry, and does not mean it.
    if own.flag("use_regex") and not _MARKS_OF_SILLYTAVERN & extensions.keys():
        flags = "" if own.flag("case_sensitive") else "i"
        keys = [f"/{key}/{flags}" if _BARE_PATTERN.match(key) else key for key in keys]
    depth = entry.count(*either("scan_depth"))
    book_depth = rules.count(*either("scan_depth")) or None  # with 0, no key in the book could ever fire
    only = Fields(entry.table("characterFilter", "character_filter"))
    values = given(
        keys=keys,
        known_by=[] if only.flag("isExclude") else only.texts("names"),
        comment=own.text("comment", "name", "displayName"),
        enabled=own.flag("enabled") is not False and not own.flag("disable"),
        constant=own.flag("constant", "forceActivation", "alwaysActive"),
        secondary_keys=own.texts("secondary_keys", "keysecondary", "secondkey", commas=True)
        if own.flag("selective")
        else [],
        secondary_logic=_LOGIC[entry.count("selectiveLogic", most=3) or 0],
        order=own.count("insertion_order", "order", "insertorder", least=-(10**9), most=10**9),
        priority=own.count("priority", least=-(10**9), most=10**9),
        case_sensitive=entry.flag(*either("case_sensitive")),
        whole_words=entry.flag(*either("match_whole_words")),
        scan_depth=book_depth if depth is None else depth,
        triggered_by_chat=not entry.flag(*either("delay_until_recursion")),
        triggered_by_lore=rules.flag("recursive_scanning", "recursiveScanning") is not False
        and not entry.flag(*either("exclude_recursion")),
        triggers_lore=not entry.flag(*either("prevent_recursion")),
        probability=None
        if entry.flag("useProbability") is False
        else entry.number("probability", "activationPercent", least=0, most=100),
        group=entry.text("group"),
        **{timer: entry.count(timer) for timer in ("sticky", "cooldown", "delay")},
    )
    ours = {key: value for key, value in table(extensions.get(OURS)).items() if key in LoreEntry.model_fields}
    return validate(LoreEntry, {"content": own.text("content", "text", "entry")} | values | ours)


def _write(entry: LoreEntry, raw: Data, book: Data, world_info: bool) -> Data:
    shared = {"comment": entry.comment, "content": entry.content, "constant": entry.constant}
    shared |= {"selective": bool(entry.secondary_keys)}
    rules = {
        "case_sensitive": entry.case_sensitive,
        "match_whole_words": entry.whole_words,
        "scan_depth": entry.scan_depth,
        "exclude_recursion": not entry.triggered_by_lore,
        "prevent_recursion": not entry.triggers_lore,
        "delay_until_recursion": not entry.triggered_by_chat,
        "selectiveLogic": _LOGIC.index(entry.secondary_logic),
        "useProbability": True,
        **entry.model_dump(include={"probability", "group", "sticky", "cooldown", "delay"}),
    }
    keys, secondary = list(entry.keys), list(entry.secondary_keys)
    extensions = {key: value for key, value in table(raw.get("extensions")).items() if key != OURS}
    if world_info:
        extensions |= {key: value for key, value in rules.items() if key in extensions}
        own = {"key": keys, "keysecondary": secondary, "disable": not entry.enabled, "order": entry.order}
        own |= {_SPELLINGS.get(key, key): value for key, value in rules.items()}
    else:
        extensions |= rules
        own = {"keys": keys, "secondary_keys": secondary, "enabled": entry.enabled, "use_regex": True}
        own |= {"insertion_order": entry.order} | given(
            priority=entry.priority, case_sensitive=entry.case_sensitive
        )
    written = raw | shared | own | {"extensions": extensions}
    written = _as_world_info(written) if world_info else written
    if lost := difference(entry.model_dump(mode="json"), _read(written, book).model_dump(mode="json")):
        extensions[OURS] = lost
    return written


def difference(wanted: Data, read_back: Data) -> Data:
    """What the standard fields cannot say, and so goes in our extension."""
    return {key: value for key, value in wanted.items() if read_back[key] != value}


def _matched(
    entries: list[LoreEntry], pairs: list[tuple[Data, LoreEntry]]
) -> list[tuple[Data, LoreEntry | None]]:
    """For each entry, the original that it grew from, if any."""
    found: dict[int, int] = {}
    for trait in (lambda e: e, lambda e: e.content, lambda e: e.comment, lambda e: e.keys):
        spare, taken = defaultdict(list), set(found.values())
        for at in reversed(range(len(pairs))):
            if at not in taken and trait(pairs[at][1]):
                spare[trait(pairs[at][1])].append(at)
        for place, entry in enumerate(entries):
            if place not in found and spare[trait(entry)]:
                found[place] = spare[trait(entry)].pop()
    return [pairs[found[place]] if place in found else ({}, None) for place in range(len(entries))]
