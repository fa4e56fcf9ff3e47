"""Files that are imported together, and so may refer to each other: by file name, or by a portrait's."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from settings.character import fold
from settings.errors import GreenroomError
from settings.exchange import png
from settings.exchange.documents import as_json
from settings.exchange.fields import given, rows, table
from settings.exchange.intake import Intake, fingerprint
from settings.exchange.report import Report
from settings.exchange.sources import Source
from settings.exchange.tavern import TavernSettings, stem
from settings.files import CannotWrite
from settings.library import picture_name
from settings.pictures import is_picture
from settings.servers import load_settings
from settings.shelf import Data, Shelf

Belongings = Callable[[str], Data]
Nearby = Callable[[int], Iterable[Source]]  # the files beside those given, down to so many folders


class Lot:
    def __init__(
        self,
        sources: Sequence[Source],
        intake: Intake,
        report: Report,
        nearby: Nearby,
    ) -> None:
        """`nearby` gives more files, which serve only as portraits."""
        self.library = intake.library
        self.settings = TavernSettings({})
        self.groups: dict[str, Data] = {}  # scenes, by the names of their chats' files
        self.used: set[str] = set()  # the files that were part of another
        self._intake = intake
        self._report = report
        self._sources = {source.name: source for source in sources}
        self._nearby = nearby
        self._pictures = cache(self._index_pictures)
        self._keys: dict[tuple[str, str], str] = {}  # by shelf and file

    def add(
        self,
        shelf: Shelf,
        source: Source,
        data: Data,
        belongings: Belongings = lambda _: {},
        *,
        file: str = "",
        identity: object = None,
    ) -> tuple[str, bool]:
        """As `Intake.add`. Other files know it as `file`, or else by the name of `source`."""
        mark = fingerprint(identity or data)
        key, new = self._intake.add(shelf, self.vetted(source, data), mark, lambda: belongings(mark))
        self._keys[shelf.noun, fold(file or source.path.stem)] = key
        return key, new

    def find(self, shelf: Shelf, files: Iterable[str], name: str = "") -> str | None:
        """The key of what came from one of these files, or else of what has this name in the library."""
        keys = (self._keys.get((shelf.noun, fold(file))) for file in files)
        return next(filter(None, keys), None) or (self._intake.named(shelf, name) if name else None)

    def books(self, names: Iterable[str]) -> list[str]:
        found = (self.find(self.library.books, [name], name) for name in names)
        return list(dict.fromkeys(filter(None, found)))

    @property
    def persona(self) -> str:
        """The key of the one that SillyTavern starts a chat with, if any."""
        return self.find(self.library.players, [stem(self.settings.persona)]) or ""

    def warn(self, source: Source, warning: str) -> None:
        self._report.warnings.append(f"{source.name}: {warning}")

    def file(self, source: Source, path: str) -> Source | None:
        """The file that `source` means by a path. Only files that were handed over can be found."""
        found = self._sources.get(posixpath.normpath(source.path.parent / path.replace("\\", "/")))
        if found is None and is_picture(path):
            found = self._pictures(1).get(fold(PurePosixPath(path).stem))
        return self._using(found)

    def picture_of(self, *names: str, depth: int = 0) -> Source | None:
        return self._using(next(filter(None, map(self._pictures(depth).get, map(fold, names))), None))

    def picture_naming(self, name: str) -> Source | None:
        """Also one with the name among the words of its own, such as `images/yoda_avatar.png`."""
        words = set(_words(name))
        alike = (key for key in self._pictures(1) if words and words <= set(_words(key)))
        return self.picture_of(name, *alike, depth=1)

    def portrait(self, source: Source, picture: Source | None) -> Data:
        """Stores the picture. A character is worth having without it."""
        try:
            return given(portrait=picture and self._intake.keep_picture(png.without_card(picture.read())))
        except CannotWrite:
            raise
        except GreenroomError as error:
            self.warn(source, f"A portrait is left out. {error}")
            return {}

    def has_picture(self, picture: Source) -> bool:
        """One that cannot be read is not missed."""
        with suppress(GreenroomError):
            return (self.library.folder / picture_name(png.without_card(picture.read()))).exists()
        return True

    def keep(self, mark: str, original: object, others: Mapping[str, bytes] | None = None) -> Data:
        """Stores what was read, and other files by their endings, so that an export loses nothing."""
        for suffix, content in {".json": as_json(original), **(others or {})}.items():
            self._intake.write(self.library.originals / f"{mark}{suffix}", content)
        return {"original": mark}

    def vetted(self, source: Source, data: Data) -> Data:
        """A stranger's file must not start a download, spend a key, or send a chat off this machine."""
        if "cast" in data:
            return data | {"cast": [self.vetted(source, table(card)) for card in rows(data["cast"])]}
        if not data.get("model") or self._at_hand(str(data["model"])):
            return data
        self.warn(
            source, f"{data.get('name', 'A character')} gets your default model, not {data['model'][:80]}."
        )
        return {key: value for key, value in data.items() if key != "model"}

    def _at_hand(self, model: str) -> bool:
        if self.library.confined or "://" in model or model.startswith("local:"):
            return False
        server = load_settings().servers.get(model.partition(":")[0])
        if server is None or server.kind == "ollama":
            return not model.endswith("cloud")
        return urlsplit(server.url).hostname in ("localhost", "127.0.0.1", "::1")

    def _using(self, source: Source | None) -> Source | None:
        self.used.update([source.name] if source else [])
        return source

    def _index_pictures(self, depth: int) -> dict[str, Source]:
        files = [*reversed(list(self._nearby(depth))), *self._sources.values()]
        return {fold(file.path.stem): file for file in files if is_picture(file.name)}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(name))
