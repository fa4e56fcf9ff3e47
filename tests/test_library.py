import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from settings.errors import GreenroomError
from settings.library import Library
from settings.toml_text import to_toml
from tests.exchange import picture

COMMENTED = """# Our Tuesday game
title = "Dock"  # working title

[[cast]]
name = "Ada"  # the pilot
minds.emotional = { focus = "pride" }

[[cast]]
name = "Bo"  # the cook
"""


@pytest.fixture
def library(home):
    return Library(home)


def test_saving_keeps_comments_even_of_rows_that_move(library):
    key = library.scenes.save_text(COMMENTED)
    scene = library.scenes.read(key)
    ada, bo = scene["cast"]
    ada["minds"]["emotional"]["focus"] = "shame"
    scene |= {"title": "Pier", "premise": "Fog.\nRain.", "cast": [bo | {"role": "cook"}, {"name": "Cy"}, ada]}
    library.scenes.save(scene, key)
    text = library.scenes.text(key)
    assert library.scenes.read(key) == scene
    for row in ("# Our Tuesday game", '"Pier"  # working title', '"Ada"  # the pilot', '"Bo"  # the cook'):
        assert row in text
    assert "# the cook" in library.scenes.text(library.scenes.duplicate(key))


@given(st.text() | st.text("'\"\\\n\r\x1b x", min_size=1), st.sampled_from(["", COMMENTED]))
def test_any_text_survives_toml(text, old):
    data = {"title": text, "tags": [text, text * 40], "cast": [{"name": text}]}
    assert tomllib.loads(to_toml(data, old)) == data


def test_a_bad_value_is_refused_and_the_file_stays(library):
    key = library.characters.save({"name": "Ada"})
    with pytest.raises(GreenroomError, match="key 'emotional'"):
        library.characters.save({"name": "Ada", "emotional": 170}, key)
    assert library.characters.read(key) == {"name": "Ada"}


def test_a_save_does_not_overwrite_a_change_made_since_reading(library):
    key = library.characters.save({"name": "Ada"})
    version = library.characters.version(key)
    library.characters.save({"name": "Ada", "role": "pilot"}, key, version)
    with pytest.raises(GreenroomError, match="changed since"):
        library.characters.save({"name": "Ada", "role": "cook"}, key, version)


def test_search_sees_hand_edits_and_a_broken_file_hides_nothing(library):
    shelf = library.characters
    shelf.save({"name": "Bo", "background": "Zoë's cook."})
    key = shelf.save({"name": "Zoë", "tags": ["pilot"]})
    (shelf.folder / "broken.toml").write_text("name = ")
    assert [entry.name for entry in shelf.find("zoë")] == ["Zoë", "Bo"]
    assert [entry.key for entry in shelf.find("ZOE pilot")] == [key]
    assert "not valid TOML" in shelf.find("broken")[0].problem
    shelf.path(key).write_text('name = "Zed"')
    assert shelf.key("zed") == key


@pytest.mark.parametrize("name", ["../../up", "/etc/x", "CON", "🙂", "C:\\x", ".", "名" * 60])
def test_no_name_chooses_where_it_is_written(library, name):
    path = library.characters.path(library.characters.save({"name": name}))
    assert path.parent == library.folder / "characters" and path.stem.replace("-", "").isalnum()
    assert path.stem != "con"


def test_characters_a_persona_and_books_make_a_scene(library):
    book = library.books.save({"name": "Sea", "lore": [{"content": "Salt.", "keys": ["sea"]}]})
    face = library.keep_picture(picture())
    ada = library.characters.save({"name": "Ada", "books": [book], "portrait": face, "notes": "By me."})
    twin = library.characters.save({"name": "Ada"})
    me = library.players.save({"name": "Kit", "description": "Tall."})
    scene = library.build_scene(library.gather([ada, twin, "Osric"], me))
    assert (scene.names, scene.player.description) == (["Ada", "Ada 2", "Osric"], "Tall.")
    assert scene.cast[0].lore[0].content == "Salt."
    assert scene.cast[0].portrait == library.thumbnail(face) != ""
    assert library.scene("ada + wren").names == ["Ada", "Wren"]


def test_deleting_spares_what_is_in_use_and_takes_the_picture_along(library):
    ada = library.characters.save({"name": "Ada", "portrait": library.keep_picture(picture())})
    copy, scene = library.characters.duplicate(ada), library.scenes.save(library.gather([ada]))
    with pytest.raises(GreenroomError, match=r"part of scenes/ada\.toml"):
        library.delete(library.characters, ada)
    library.delete(library.scenes, scene)
    library.delete(library.characters, ada)
    assert library.card(copy)["portrait"].startswith("data:")
    library.delete(library.characters, copy)
    assert not list(library.folder.glob("*/*"))


def test_a_confined_library_reads_nothing_outside_its_folder(tmp_path):
    (tmp_path / "face.png").write_bytes(picture())
    (tmp_path / "out.toml").write_text('name = "Out"\n[[cast]]\nname = "Out"')
    library = Library(tmp_path / "visitor", confined=True)
    outside = [{"portrait": str(tmp_path / "face.png")}, {"portrait": "../../face.png"}]
    for card in [*outside, {"use": "../../out"}, {"books": ["../../out"]}]:
        with pytest.raises(GreenroomError, match=r"in the library|library has no"):
            library.build_scene({"cast": [{"name": "Ada", **card}]})
    with pytest.raises(GreenroomError, match="no scene"):
        library.scene(tmp_path / "out.toml")
    assert library.thumbnail("../../face.png") == ""
