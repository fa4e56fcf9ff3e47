"""Imports files, folders and ZIPs. A file that fails leaves nothing behind, and the others go on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from settings.errors import GreenroomError
from settings.exchange.intake import Intake
from settings.exchange.lot import Lot, Nearby
from settings.exchange.readers import READERS, Reader, take_card
from settings.exchange.report import Imported, Report, Skipped
from settings.exchange.sources import Source, Unpacker, zip_of
from settings.exchange.tavern import is_chat, sort_out
from settings.exchange.unwrapping import CARD_IN_CHARX, document_in
from settings.files import CannotWrite
from settings.library import Library
from settings.pictures import is_picture

if TYPE_CHECKING:
    from story.archive import Archive

__all__ = ["Imported", "Report", "Skipped", "import_files"]

Progress = Callable[[int, int, str], None]


def import_files(
    sources: Sequence[Source],
    library: Library,
    archive: Archive | Callable[[], Archive],
    progress: Progress = lambda done, total, file: None,
    nearby: Nearby = lambda depth: (),
) -> Report:
    """Raises `GreenroomError`, having changed nothing, if nothing could be imported or the disk failed.

    `nearby` gives files that may serve as portraits.
    """
    with Unpacker(sum(source.size for source in sources), confined=library.confined) as unpacker:
        job = _Import(Intake(library), unpacker, archive, progress)
        with job.intake.all_or_nothing():
            job.run(sources, nearby)
    report = job.report
    if not report.items:
        reasons = " ".join(f"{skipped.file}: {skipped.reason}" for skipped in report.skipped[:3])
        raise GreenroomError(f"Nothing was imported. {reasons or 'There are no files.'}")
    return report


class _Import:
    def __init__(
        self,
        intake: Intake,
        unpacker: Unpacker,
        archive: Archive | Callable[[], Archive],
        progress: Progress,
    ) -> None:
        self.intake = intake
        self.report = Report()
        self._unpacker = unpacker
        self._archive = archive
        self._progress = progress
        self._done = self._total = 0
        self._order: list[Reader] = [*READERS, self._take_chat]

    def run(self, sources: Sequence[Source], nearby: Nearby) -> None:
        lots, unopened = sort_out(sources)  # first, so that a data folder's own backups stay shut
        lots, zipped = sort_out([file for lot in lots for source in lot for file in self._unzipped(source)])
        self._total = sum(map(len, lots))
        for files in lots:
            self._take_all(Lot(files, self.intake, self.report, nearby), files)
        for place, count in (unopened + zipped).items():
            many = f" ({count:,} files)" * (count > 1)
            self.report.skipped.append(
                Skipped(place, f"Greenroom has no use for this part of SillyTavern{many}.")
            )

    def _unzipped(self, source: Source) -> list[Source]:
        with self._skipping(source):
            if not source.is_zip():
                return [source]
            with zip_of(source) as archive:  # shut again, as there may be thousands of cards
                if CARD_IN_CHARX in archive.namelist():
                    return [source]
            archive = self._unpacker.enter_context(zip_of(source))
            return [
                replace(file, name=f"{source.name}/{file.name}") for file in self._unpacker.members(archive)
            ]
        return []

    def _take_all(self, lot: Lot, files: list[Source]) -> None:
        # The bulky files are opened only when their turn comes. Their names decide no more than that turn.
        queue: list[tuple[Reader, Source, Any]] = []
        for file in files:
            if is_picture(file.name) or file.path.suffix == ".charx":
                queue.append((take_card, file, None))
            elif file.path.suffix == ".jsonl" or file.path.parent.name == "originals":
                queue.append((self._take_chat, file, None))
            else:
                with self._skipping(file):
                    queue.append(
                        (self._reader(document := document_in(file, self._unpacker)), file, document)
                    )
        self._done += len(files) - len(queue)
        queue.sort(key=lambda turn: (self._order.index(turn[0]), turn[2] is not None))
        for _, file, document in queue:
            self._progress(self._done, self._total, file.name)
            self._done += 1
            if file.name in lot.used and not is_picture(file.name):
                continue
            with self._skipping(file), self.intake.all_or_nothing():
                document = document_in(file, self._unpacker) if document is None else document
                self.report.items += self._reader(document)(lot, file, document)
        self._progress(self._done, self._total, "")
        self.report.skipped = [skipped for skipped in self.report.skipped if skipped.file not in lot.used]

    def _reader(self, document: Any) -> Reader:
        if is_chat(document):
            return self._take_chat
        if reader := next((reader for reader, fits in READERS.items() if fits(document)), None):
            return reader
        raise GreenroomError("It is not a character card, a lorebook, a chat, a group or a scene.")

    def _take_chat(self, lot: Lot, source: Source, document: Any) -> list[Imported]:
        return self._chats(lot, source, document)

    @cached_property
    def _chats(self) -> Reader:
        from story.chat_files.intake import ChatIntake  # the database is slow to load, and cards need none

        archive = self._archive() if callable(self._archive) else self._archive
        return ChatIntake(archive, self.intake, dated=self._total > 1).take

    @contextmanager
    def _skipping(self, source: Source) -> Iterator[None]:
        try:
            yield
        except CannotWrite:
            raise
        except GreenroomError as error:
            self.report.skipped.append(Skipped(source.name, str(error)))
