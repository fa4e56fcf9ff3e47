import pytest
from PIL import Image

from settings.errors import GreenroomError
from settings.home import home
from settings.library import Library

SCENE = (
    'title = "Café"\n\n[[cast]]\nname = "Mara"\nemotional = 70\n\n[[cast]]\nuse = "osric"\nemotional = 10\n'
)


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "scene.toml").write_bytes(text.encode(encoding))
        return Library(home()).scene(tmp_path / "scene.toml")

    return load


def test_the_shipped_scenes_are_one_of_each_style_and_role_play_is_the_default():
    assert [Library(home()).scene(name).style for name in Library(home()).scene_files()] == [
        "roleplay",
        "banter",
        "panel",
    ]
    assert Library(home()).scene().title == "The Salt Lantern"


def test_one_weight_implies_the_other_and_keys_override_a_library_character(load):
    mara, osric = load(SCENE).cast
    assert (mara.rational, osric.role, osric.emotional, osric.rational) == (30, "customs officer", 10, 90)


def test_the_users_library_comes_first_and_its_pictures_are_carried(load, home):
    (home / "characters").mkdir()
    Image.new("RGB", (300, 500)).save(home / "characters" / "face.png")
    (home / "characters" / "Osric.toml").write_text('name = "Osric"\nrole = "cook"\nportrait = "face.png"')
    osric = load(SCENE).cast[1]
    assert osric.role == "cook" and osric.portrait.startswith("data:image/webp")


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load(SCENE.replace("\n", "\r\n").replace("70", '"70"'), "utf-8-sig") == load(SCENE)
    with pytest.raises(GreenroomError, match="save it as UTF-8"):
        load(SCENE, "cp1252")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("emotional = 70", "emotional = 170", "line 5, key 'cast.emotional'"),
        ("emotional = 10", 'secrets = "x"', "line 9, key 'cast.secrets': there is no such key"),
        ('name = "Mara"', "", "line 3, key 'cast.name': this key is required"),
        ('name = "Mara"', "name = Mara", "not valid TOML.*line 4"),
        ('"Mara"', '"ÓSRIC"', "line 3, key 'cast': the name Osric is used twice"),
        ('"osric"', '"osrik"', "line 8, key 'cast.use'.*Did you mean osric"),
        ('title = "Café"', 'style = "opera"', "line 1, key 'style'"),
        ("emotional = 70", 'colour = "red; background: url(x)"', "line 5, key 'cast.colour'"),
        ("emotional = 70", 'portrait = "gone.png"', "line 5, key 'cast.portrait'.*missing"),
        ("emotional = 10", '[[lore]]\ncontent = "x"\nknown_by = ["Marra"]', "line 11.*Did you mean Mara"),
        (SCENE, "", "key 'cast': this key is required"),
    ],
)
def test_a_mistake_is_named_by_line_and_key(load, old, new, message):
    with pytest.raises(GreenroomError, match=message):
        load(SCENE.replace(old, new))
