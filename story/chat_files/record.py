"""Our own JSON Lines: a header, then each line with who heard it and the model calls that made it.

A private record has every branch, thought and prompt. Prompts stay chains of passages, as they are stored.
"""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from engines.base import Report
from settings.character import Name
from settings.errors import GreenroomError
from settings.exchange.fields import Fields, given, table
from settings.exchange.lorebooks import OURS
from settings.exchange.lot import Lot
from settings.exchange.plain import without
from settings.exchange.sources import Source
from settings.files import validate
from settings.shelf import Data
from story.chat import Chat
from story.chat_files.common import ChatFile, describe, described_scene, is_private
from story.chat_files.dates import LATEST
from story.line import Kind, Line, Status
from story.transcript import Draft

VERSION = 1


@dataclass
class _Call(Report):
    node: str = ""
    prompt: Annotated[tuple[str, ...], Field(min_length=1)] = ("",)  # the last passage of each section


class _Line(BaseModel):
    id: int
    parent: int | None = None
    speaker: Name
    kind: Kind
    text: str
    status: Status = "complete"
    witnesses: frozenset[Name]
    whisper: bool = False
    created: float = Field(gt=0, lt=LATEST)
    thoughts: dict[str, str] | None = None
    calls: tuple[_Call, ...] = ()
    origin: dict[str, Any] | None = None


class _Passage(BaseModel):
    digest: str = Field(min_length=1, max_length=64)
    previous: str
    text: str


def write_record(chat: Chat, private: bool) -> list[Data]:
    tree = chat.transcript.tree()
    if not private:
        shown = {line.id for line in chat.transcript.branch if not is_private(line)}
        tree = [(line, behind) for line, behind in tree if line.id in shown]
    numbers: dict[int | None, int] = {line.id: number for number, (line, _) in enumerate(tree, 1)}
    records = []
    for number, (line, behind) in enumerate(tree, 1):
        record: Data = {
            "id": number,
            "parent": numbers.get(line.parent_id) if private else number - 1 or None,
        }
        record |= {key: getattr(line, key) for key in ("speaker", "kind", "text", "status", "whisper")}
        record |= {"witnesses": sorted(line.witnesses), "created": behind["created"]}
        record["calls"] = without(() if private else ("prompt",), behind["provenance"] or [])
        records.append(
            record | (given(thoughts=behind["thoughts"], origin=behind["origin"]) if private else {})
        )
    header = {OURS: VERSION, **describe(chat, private)}
    if not private:
        return [header | {"head": len(records) or None}, *records]
    header |= {"head": numbers.get(chat.transcript.head)} | given(header=chat.origin().get("header"))
    return [header, *records, *chat.transcript.passages()]


def read_record(lot: Lot, source: Source, records: list[Any]) -> ChatFile:
    header, *records = records
    if Fields(header).count(OURS) != VERSION:
        raise GreenroomError("It was written by a newer Greenroom; upgrade to import it.")
    # What a record refers to must come before it, so that there can be no loop.
    passages: dict[str, Data] = {}
    for passage in (validate(_Passage, record) for record in records if "digest" in table(record)):
        if passage.digest in passages or (passage.previous and passage.previous not in passages):
            raise GreenroomError(f"Its passage {passage.digest} is out of order.")
        passages[passage.digest] = passage.model_dump()
    drafts: list[Draft] = []
    places: dict[int | None, int | None] = {None: None}
    for said in (validate(_Line, record) for record in records if "digest" not in table(record)):
        if said.id in places or said.parent not in places:
            raise GreenroomError(f"Its line {said.id} is out of order.")
        if any(tip and tip not in passages for call in said.calls for tip in call.prompt):
            raise GreenroomError(f"The prompts of its line {said.id} are missing.")
        line = Line(said.speaker, said.text, said.kind, said.witnesses, said.whisper, said.status)
        behind = said.model_dump(include={"created", "thoughts", "origin"})
        drafts.append(
            Draft(line, places[said.parent], behind | {"provenance": list(map(asdict, said.calls))})
        )
        places[said.id] = len(drafts) - 1
    if (head := Fields(header).count("head")) not in places:
        raise GreenroomError(f"It is cut short: its line {head} is missing.")
    identity = [header.get("chat"), head, [draft.line.text for draft in drafts]]
    scene, tavern = described_scene(lot, source, header), table(header.get("header"))
    return ChatFile(scene, drafts, places[head], identity, header, tavern, list(passages.values()))
