"""Finds scenes and characters by name: the user's own first, then those that ship with Greenroom."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from settings.character import Character, fold
from settings.errors import GreenroomError, nearest
from settings.files import mistake, read_toml, validate
from settings.home import user_path
from settings.scene import NARRATOR, Scene

SHIPPED = Path(__file__).parent / "casts"
DEFAULT_SCENE = "salt-lantern"
PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".gif")


@dataclass(frozen=True)
class Library:
    folder: Path
    confined: bool = False  # a visitor's: no name or path may lead outside the folder

    def scene_files(self) -> dict[str, Path]:
        paths = [*sorted(SHIPPED.glob("*.toml")), *sorted((self.folder / "scenes").glob("*.toml"))]
        return {DEFAULT_SCENE: SHIPPED / f"{DEFAULT_SCENE}.toml"} | {path.stem: path for path in paths}

    def scene(self, name: str | Path = "") -> Scene:
        """A scene from the library or from a file; the default one if `name` is empty."""
        files = self.scene_files()
        path = files.get(str(name) or DEFAULT_SCENE)
        if path is None:
            path = user_path(name)
            if self.confined or (not path.suffix and len(path.parts) == 1 and path not in Path().iterdir()):
                raise GreenroomError(f"There is no scene called {name}.{nearest(str(name), files)}")
        return self.build_scene(read_toml(path), path)

    def build_scene(self, data: dict[str, Any], path: Path | None = None) -> Scene:
        if isinstance(cast := data.get("cast"), list):
            data = {**data, "cast": [self._resolved(card, index, path) for index, card in enumerate(cast)]}
        scene = validate(Scene, data, path)
        # A misspelt name here would silently give a line or a piece of lore to nobody.
        mentions = [(("opening", i, "speaker"), line.speaker) for i, line in enumerate(scene.opening)]
        mentions += [(("lore", i, "known_by"), name) for i, e in enumerate(scene.lore) for name in e.known_by]
        for key, name in mentions:
            if name not in (NARRATOR, *scene.names):
                raise mistake(path, key, f"{name} is not in the cast.{nearest(name, scene.names)}")
        return scene

    def card(self, name: str) -> dict[str, Any]:
        """A character as written: a file in `characters/`, or a member of a shipped cast."""
        own = {fold(path.stem): path for path in (self.folder / "characters").glob("*.toml")}
        if path := own.get(fold(name)):
            card = _with_portrait(read_toml(path), path.parent)
            validate(Character, card, path)
            return card
        shipped = {fold(c["name"]): c for path in SHIPPED.glob("*.toml") for c in read_toml(path)["cast"]}
        if fold(name) not in shipped:
            raise GreenroomError(f"The library has no character {name}.{nearest(name, [*own, *shipped])}")
        return shipped[fold(name)]

    def _resolved(self, card: Any, index: int, path: Path | None) -> Any:
        if not isinstance(card, dict):
            return card
        key = "portrait"
        try:
            card = _with_portrait(card, path.parent if path else Path())
            key = "use"
            base = self.card(str(card.pop("use"))) if "use" in card else {}
        except GreenroomError as error:
            raise mistake(path, ("cast", index, key), str(error)) from None
        if card.keys() & {"emotional", "rational"}:  # the weights are overridden as a pair
            base = {key: value for key, value in base.items() if key not in ("emotional", "rational")}
        return base | card


def _with_portrait(card: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A copy of the card that carries its picture, so that a chat outlives the file."""
    name = str(card.get("portrait", ""))
    if not name.lower().endswith(PICTURES):
        return dict(card)
    from PIL import Image, ImageOps

    thumbnail = io.BytesIO()
    try:
        with Image.open(folder / name) as picture:
            ImageOps.fit(picture.convert("RGBA"), (96, 96), centering=(0.5, 0.2)).save(thumbnail, "webp")
    except (OSError, Image.DecompressionBombError):
        raise GreenroomError(f"{folder / name} is missing or is not a picture") from None
    return {**card, "portrait": "data:image/webp;base64," + base64.b64encode(thumbnail.getvalue()).decode()}
