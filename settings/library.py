"""The user's characters, scenes, lore books and personas, and those that ship with Greenroom.

A file may point at others: with `use`, `books`, a portrait's path and `original`. A `Scene` holds all that it
needs instead, so that a chat outlives the files.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from settings import pictures
from settings.character import Character, fold
from settings.errors import GreenroomError, nearest
from settings.files import UNSAVED, Key, digest, mistake, read_text, read_toml, validate, write_bytes
from settings.home import user_path
from settings.lore import LoreBook, LoreEntry
from settings.scene import MAX_CAST, NARRATOR, Player, Scene, cast_size_problem
from settings.shelf import Data, Shelf, unused

SHIPPED = Path(__file__).parent / "casts"
DEFAULT_SCENE = "salt-lantern"
CATALOGUE = ("tags", "notes", "original")  # any file may have these, and no chat does
_KEPT = re.compile(r"\b[0-9a-f]{24}\b")


@dataclass(frozen=True)
class Library:
    folder: Path
    confined: bool = False  # a visitor's: no name or path may lead outside the folder

    @property
    def characters(self) -> Shelf:
        cast = {fold(card["name"]): card for scene in _shipped().values() for card in scene["cast"]}
        return Shelf(self.folder / "characters", "character", self.build_character, cast)

    @property
    def scenes(self) -> Shelf:
        return Shelf(self.folder / "scenes", "scene", self.build_scene, _shipped(), "title")

    @property
    def books(self) -> Shelf:
        return Shelf(self.folder / "lore", "lore book", self.build_book)

    @property
    def players(self) -> Shelf:
        return Shelf(self.folder / "players", "persona", self.build_player)

    @property
    def originals(self) -> Path:
        return self.folder / "originals"

    def scene_files(self) -> dict[str, Path]:
        paths = [*sorted(SHIPPED.glob("*.toml")), *sorted(self.scenes.folder.glob("*.toml"))]
        return {DEFAULT_SCENE: SHIPPED / f"{DEFAULT_SCENE}.toml"} | {path.stem: path for path in paths}

    def scene(self, name: str | Path = "") -> Scene:
        """A scene from the library or a file, or of characters joined by `+`; by default the shipped one."""
        return self.build_scene(*self.scene_source(name))

    def scene_source(self, name: str | Path = "") -> tuple[Data, Path | None]:
        files, name = self.scene_files(), str(name) or DEFAULT_SCENE
        if path := files.get(name):
            return read_toml(path), path
        path = user_path(name)
        if not self.confined and path.suffix == ".toml":
            return read_toml(path), path
        with suppress(GreenroomError):
            path = files[self.scenes.key(name)]
            return read_toml(path), path
        for names in ([name], name.split("+")):
            with suppress(GreenroomError):
                return self.gather(names), None
        if self.confined or (not path.suffix and len(path.parts) == 1 and path not in Path().iterdir()):
            known = [*files, *(entry.key for entry in self.characters.find())]
            raise GreenroomError(f"There is no scene called {name}.{nearest(name, known)}")
        return read_toml(path), path

    def gather(self, characters: Sequence[str], player: str = "") -> Data:
        """A scene of library characters and a persona, as written: for `build_scene` or `scenes.save`."""
        if len(characters) > MAX_CAST:
            raise mistake(None, (), cast_size_problem(len(characters)))
        you = self.players.read(player) if player else {}
        taken = {fold(NARRATOR), fold(str(you.get("name", Player().name)))}
        cast, names = [], []
        for key in map(self.characters.key, characters):
            own = str(self.characters.read(key).get("name", key))
            names.append(name := unused(own, taken))
            taken.add(fold(name))
            cast.append({"use": key} | ({"name": name} if name != own else {}))
        persona = {"player": {"use": self.players.key(player)}} if player else {}
        return {"title": ", ".join(names), **persona, "cast": cast}

    def card(self, name: str) -> Data:
        """A library character, ready to join a cast."""
        return self.build_character({"use": name}).model_dump(mode="json")

    def build_scene(self, data: Data, path: Path | None = None) -> Scene:
        data = _playable(self.whole_scene(data, path))
        if isinstance(cast := data.get("cast"), list):
            data["cast"] = [self._carried(card, path, ("cast", i)) for i, card in enumerate(cast)]
        if "player" in data:
            data["player"] = self._carried(data["player"], path, ("player",))
        scene = validate(Scene, data, path)
        # A misspelt name here would silently give a line or a piece of lore to nobody.
        mentions: list[tuple[Key, str]] = [(("muted",), name) for name in scene.muted]
        mentions += [(("opening", i, "speaker"), line.speaker) for i, line in enumerate(scene.opening)]
        for place, entry in enumerate(scene.lore):
            mentions += [(("lore", place, "known_by"), name) for name in entry.known_by]
        for key, name in mentions:
            if name not in (NARRATOR, *scene.names):
                raise mistake(path, key, f"{name} is not in the cast.{nearest(name, scene.names)}")
        return scene

    def build_character(self, data: Data, path: Path | None = None) -> Character:
        return validate(Character, self._carried(self.whole(self.characters, data, path), path), path)

    def build_player(self, data: Data, path: Path | None = None) -> Player:
        return validate(Player, self._carried(self.whole(self.players, data, path), path), path)

    def build_book(self, data: Data, path: Path | None = None) -> LoreBook:
        return validate(LoreBook, _playable(data), path)

    def whole_scene(self, data: Data, path: Path | None = None) -> Data:
        """The scene with its `use` and `books` filled in, and each picture's full path."""
        own = len(_listed(data.get("lore")))
        data = self._with_books(data, path, ())
        if isinstance(cast := data.get("cast"), list):
            if len(cast) > MAX_CAST:
                raise mistake(path, ("cast",), cast_size_problem(len(cast)))
            data["cast"] = [self.whole(self.characters, c, path, ("cast", i)) for i, c in enumerate(cast)]
            if borrowed := _listed(data.get("lore"))[own:]:
                data["lore"] = [*data["lore"][:own], *_known_to(data["cast"], borrowed)]
        if "player" in data:
            data["player"] = self.whole(self.players, data["player"], path, ("player",))
        return data

    def whole(self, shelf: Shelf, data: Any, path: Path | None = None, place: Key = ()) -> Any:
        """The same for a character or a persona, who stands at `place` in the file."""
        if not isinstance(data, dict):
            return data
        base: Data = {}
        if "use" in data:
            with _blaming(path, (*place, "use")):
                file, base = shelf.path(str(data["use"])), shelf.read(str(data["use"]))
                if "use" in base:
                    raise mistake(file, ("use",), "only a scene can use another file")
                shelf.check(base, file)
                base = self.whole(shelf, base, file)
        if data.keys() & {"emotional", "rational"}:  # the weights are overridden as a pair
            base = {key: value for key, value in base.items() if key not in ("emotional", "rational")}
        data = base | {key: value for key, value in data.items() if key != "use"}
        if pictures.is_picture(data.get("portrait")):
            with _blaming(path, (*place, "portrait")):
                data["portrait"] = str(self.picture_path(data["portrait"], path))
        return self._with_books(data, path, place)

    def keep_picture(self, content: bytes, write: Callable[[Path, bytes], None] = write_bytes) -> str:
        """Stores a picture, and returns the `portrait` that names it in any file of the library."""
        name = picture_name(content)
        if not (self.folder / name).exists():
            write(self.folder / name, content)
        return f"../{name}"

    def picture_path(self, portrait: str, file: Path | None = None) -> Path:
        """Where a `portrait` that stands in `file` leads."""
        kept = portrait.startswith("../pictures/") or self.confined
        folder = file.parent if file else self.characters.folder if kept else Path()
        with suppress(ValueError, OSError):
            path = (folder / portrait).resolve()
            if not self.confined or path.is_relative_to(self.folder.resolve()):
                return path
        raise GreenroomError("A portrait must be a picture in the library.")

    def thumbnail(self, portrait: str, shelf: Shelf | None = None) -> str:
        """A `portrait` of a file on `shelf`, as an emoji or a data URI; empty if it cannot be shown."""
        with suppress(GreenroomError):
            if pictures.is_picture(portrait):
                file = (shelf or self.characters).folder / UNSAVED
                return pictures.thumbnail(self.picture_path(portrait, file))
            return validate(Player, {"portrait": portrait}).portrait
        return ""

    def original_path(self, original: object) -> Path | None:
        """Where the file that something was imported from is kept."""
        valid = isinstance(original, str) and _KEPT.fullmatch(original)
        return self.originals / f"{original}.json" if valid else None

    def delete(self, shelf: Shelf, name: str) -> None:
        """Deletes a file that no other names, with the picture and the original that only it had."""
        path = shelf.path(name)
        texts = self._texts()
        text = texts.pop(path, "")
        if path.stem not in shelf.shipped and (users := self._users(shelf, path.stem, texts)):
            raise GreenroomError(f"{name} is part of {', '.join(users[:5])}; take it out there first.")
        shelf.delete(name)
        self._sweep("*", set(_KEPT.findall(text)), texts)

    def drop_replaced_pictures(self, before: str, after: str) -> None:
        """Given a file's text before and after an edit. A picture that another file has stays."""
        if dropped := set(_KEPT.findall(before)).difference(_KEPT.findall(after)):
            self._sweep("pictures", dropped, self._texts())

    def _sweep(self, folder: str, stems: set[str], texts: dict[Path, str]) -> None:
        for stem in stems:
            if not any(stem in text for text in texts.values()):
                for file in self.folder.glob(f"{folder}/{stem}.*"):
                    file.unlink(missing_ok=True)

    def _texts(self) -> dict[Path, str]:
        return {file: _text(file) for file in self.folder.glob("*/*.toml")}

    def _users(self, shelf: Shelf, key: str, texts: dict[Path, str]) -> list[str]:
        def named(data: Data) -> Iterator[object]:
            cast = [card for card in data.get("cast", ()) if isinstance(card, dict)]
            if shelf.noun == self.books.noun:
                yield from (book for holder in (data, *cast) for book in _listed(holder.get("books")))
            else:
                holders = cast if shelf.noun == self.characters.noun else [data.get("player", {})]
                yield from (holder["use"] for holder in holders if "use" in holder)

        names = {fold(key), *(fold(entry.name) for entry in shelf.find() if entry.key == key)}
        users = []
        for file, text in texts.items():
            if shelf.noun != self.scenes.noun and (file.parent == self.scenes.folder or "books" in text):
                with suppress(GreenroomError, TypeError):  # a broken file depends on nothing
                    mentions = [str(name) for name in named(read_toml(file)) if fold(str(name)) in names]
                    if key in map(shelf.key, mentions):
                        users.append(f"{file.parent.name}/{file.name}")
        return sorted(users)

    def _with_books(self, data: Data, path: Path | None, place: Key) -> Data:
        data = dict(data)
        with _blaming(path, (*place, "books")):
            keys = dict.fromkeys(
                map(self.books.key, dict.fromkeys(map(str, _listed(data.pop("books", None)))))
            )
        for name in keys:
            with _blaming(path, (*place, "books")):
                book = self.books.read(name)
                self.build_book(book, self.books.path(name))
            # A card often holds a copy of the book that it names.
            known = _listed(data.get("lore"))
            spelt = set(map(repr, known))
            data["lore"] = [*known, *(entry for entry in book.get("lore", ()) if repr(entry) not in spelt)]
        return data

    def _carried(self, data: Any, path: Path | None, place: Key = ()) -> Any:
        if isinstance(data, dict) and pictures.is_picture((data := _playable(data)).get("portrait")):
            with _blaming(path, (*place, "portrait")):
                data["portrait"] = pictures.thumbnail(Path(data["portrait"]))
        return data


def picture_name(content: bytes) -> str:
    """Where in a library's folder this picture is kept."""
    return f"pictures/{digest(content)}{pictures.suffix_of(content)}"


@cache
def _shipped() -> dict[str, Data]:
    return {path.stem: read_toml(path) for path in sorted(SHIPPED.glob("*.toml"))}


def _known_to(cast: list[Any], lore: Sequence[Data]) -> Iterator[Data]:
    """A book may hold lore for people who are not in this cast."""
    names = [str(card.get("name")) for card in cast if isinstance(card, dict)]
    for entry in lore:
        if not entry.get("known_by"):
            yield entry
        elif knowers := list(filter(LoreEntry(**entry).is_known_by, names)):
            yield entry | {"known_by": knowers}


def _playable(data: Data) -> Data:
    return {key: value for key, value in data.items() if key not in CATALOGUE}


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value] if value else []


def _text(file: Path) -> str:
    with suppress(GreenroomError):
        return read_text(file)
    return ""


@contextmanager
def _blaming(path: Path | None, key: Key) -> Iterator[None]:
    try:
        yield
    except GreenroomError as error:
        raise mistake(path, key, str(error)) from None
