"""The library's screens in a real browser."""
# ruff: noqa: F811  (fixtures)

import json
import re
import tomllib
import zipfile

import pytest
from playwright.sync_api import expect

from settings.library import Library
from tests.browsing import chromium, click, member, press, say, tab  # noqa: F401
from tests.programs import serious_violations, web_app
from tests.test_invent import inventor
from tests.test_library_routes import KEY, card, picture

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page(tab, server, monkeypatch):
    """Says yes to each question, and keeps it in `page.asked`. Fails on any request to another host."""
    monkeypatch.delenv("GREENROOM_MODEL")
    tab.asked, requests = [], []
    tab.on("dialog", lambda question: (tab.asked.append(question.message), question.accept()))
    tab.on("request", lambda request: requests.append(request.url))
    with web_app() as (url, _):
        tab.goto(url)
        tab.locator("#library-drop").wait_for(state="attached")
        expect(tab.locator(".line", has_text="That'll be the cat")).to_be_visible()
        yield tab
    assert [address for address in requests if url.rstrip("/") not in address] == []


def library(page, name):
    dialog = page.locator("#library")
    if not dialog.is_visible():
        page.get_by_role("button", name="Library", exact=True).click()
        expect(dialog.locator(".card").first).to_be_visible()
    shown = dialog.locator(".screen").element_handle()
    click(dialog.locator("nav"), name)
    shown.wait_for_element_state("hidden")
    return dialog


def fill(within, **values):
    for label, value in values.items():
        within.get_by_label(label, exact=True).last.fill(value)


def unfold(within, text):
    summary = within.locator("summary", has_text=re.compile(text)).last
    summary.click()
    return summary.locator("..")


def save(dialog, outcome="Saved"):
    notice = dialog.locator(".notice")
    notice.evaluate("notice => notice.textContent = ''")
    click(dialog, "Save")
    expect(notice).to_contain_text(outcome)


def drop(page, *paths):
    """As the operating system does it, so that a folder is a folder."""
    drag = {
        "x": 700,
        "y": 300,
        "data": {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1},
    }
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, **drag})


def download(page, name):
    with page.expect_download() as started:
        click(page.locator("#library .screen"), name)
    return started.value


def test_a_character_is_made_edited_beside_a_text_editor_duplicated_and_deleted(page, home, tmp_path):
    dialog, file = library(page, "Characters"), home / "characters" / "ada.toml"
    click(dialog, "New character")
    save(dialog, "Name: ")
    (tmp_path / "ada.png").write_bytes(picture())
    dialog.locator("input[type=file]").set_input_files(tmp_path / "ada.png")
    expect(dialog.locator(".picture img")).to_be_visible()
    fill(dialog, Name="Ada", Role=MARKUP, Secret="She sank it.")
    save(dialog)
    assert Library(home).card("ada")["portrait"].startswith("data:image/webp")

    file.write_text(f'# Ask Bo.\naim = "Sail."\n{file.read_text()}')
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(dialog.get_by_label("Aim", exact=True)).to_have_value("Sail.")
    fill(dialog, Stance="Boats are bad.", Secret="Mine.")
    file.write_text(by_hand := file.read_text().replace("Sail.", "Swim.").replace("She sank it.", "Theirs."))
    save(dialog, "Both changed secret,")
    assert file.read_text() == by_hand
    save(dialog)
    saved = tomllib.loads(file.read_text())
    assert saved.keys() == {"aim", "portrait", "name", "role", "secret", "stance"}
    assert (saved["aim"], saved["stance"], saved["secret"]) == ("Swim.", "Boats are bad.", "Mine.")
    assert file.read_text().startswith("# Ask Bo.\n")

    click(dialog, "Duplicate")
    expect(dialog.locator("h2")).to_have_text("Ada (copy)")
    click(dialog, "Delete")
    expect(dialog.locator(".notice")).to_have_text("Deleted Ada (copy).")
    assert list(file.parent.iterdir()) == [file]
    fill(dialog, **{"Search characters": "onerror"})
    expect(dialog.locator(".about")).to_have_text([MARKUP])
    page.wait_for_function("document.querySelector('#library .card img')?.naturalWidth > 0")

    file.write_text('name = "Ada"\nrole = "onerror"\nsecrit = "x"\n')
    click(dialog, "Edit Ada")
    expect(dialog.locator(".notice")).to_contain_text("line 3, key 'secrit'")
    dialog.get_by_label("as TOML").fill('name = "Ada"\n')
    save(dialog)
    click(dialog, "Edit as a form")
    fill(dialog, Name="Never saved")
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    assert page.asked[-1] == "Leave without saving your changes?" and file.read_text() == 'name = "Ada"\n'


def test_a_scene_is_put_together_from_the_library_and_played_as_a_persona(page, server, home):
    (home / "characters").mkdir()
    for number in range(130):
        (home / "characters" / f"extra-{number}.toml").write_text(
            f'name = "Extra {number:03}"\naim = "Be seen."'
        )
    dialog = library(page, "Personas")
    click(dialog, "New persona")
    fill(dialog, Name="Ilse", Description="A tax inspector.")
    save(dialog)
    click(library(page, "Lore"), "New lore book")
    fill(dialog, Name="Docks")
    click(dialog, "Add an entry")
    fill(dialog, Content="The crane is haunted.", Keys="crane\n/a{1,2}h/")
    save(dialog)

    library(page, "Characters")
    expect(dialog.locator(".card")).to_have_count(60)
    dialog.locator(".rest").scroll_into_view_if_needed()
    dialog.get_by_label("Extra 100", exact=True).check()
    click(dialog, "Make a scene")
    fill(dialog, Title="Night shift")
    dialog.get_by_label("Add from the library").fill("osr")
    expect(dialog.locator(".suggestions button")).to_have_count(1)
    page.keyboard.press("Enter")
    extra = unfold(dialog, "Extra 100")
    expect(extra.get_by_label("Aim", exact=True)).to_have_attribute("placeholder", "Be seen.")
    fill(extra, Secret="She is the ghost.")
    click(extra, "Move down")
    unfold(dialog, "Lore").get_by_label("Docks").check()
    unfold(dialog, "Rules").get_by_label("Mind", exact=True).select_option("Quick")
    save(dialog)
    assert Library(home).scenes.read("night-shift") == {
        "title": "Night shift",
        "cast": [{"use": "osric"}, {"use": "extra-100", "secret": "She is the ghost."}],
        "books": ["docks"],
        "mind": "quick",
    }
    assert Library(home).books.read("docks")["lore"][0]["keys"] == ["crane", "/a{1,2}h/"]

    library(page, "Scenes").get_by_label("Play as").select_option("Ilse")
    click(dialog, "Play Night shift")
    expect(member(page, "Extra 100")).to_be_visible()
    say(page, "Osric, is the crane safe?")
    expect(page.locator(".line", has_text="Finalize number").first).to_be_visible()
    assert all(text in server.seen[0].prompt for text in ("A tax inspector.", "haunted", "Ilse: Osric"))


def test_a_dropped_folder_is_talking_in_two_clicks_and_can_be_taken_out_again(page, server, tmp_path):
    (folder := tmp_path / "cards" / "deep").mkdir(parents=True)
    (folder / "ada.json").write_bytes(card("Ada", first_mes="Mind the hives."))
    (folder.parent / "zoe.json").write_bytes(card("Zoë"))
    (folder.parent / "notes.txt").write_text("Buy milk.")
    (folder.parent / "secrets.json").write_text("{}")
    dialog = page.locator("#library")
    drop(page, folder.parent)
    expect(dialog.locator(".lead")).to_have_text("Imported 2 characters. Skipped 2.")
    expect(dialog.locator(".report li", has_text="cards/secrets.json")).to_contain_text("not sent")
    expect(dialog.locator(".report li", has_text="cards/notes.txt")).to_be_visible()
    assert serious_violations(page) == {}
    click(dialog, "Chat with Ada and Zoë")
    expect(page.locator(".line", has_text="Mind the hives.")).to_be_visible()
    press(page, "Round")
    expect(page.locator(".line:not(.writing)", has_text="Finalize number")).to_have_count(2)

    library(page, "Export")
    for name in ("Web page", "Markdown", "SillyTavern chat", "JSONL with provenance"):
        text = download(page, f"Download {name}").path().read_text()
        assert "Mind the hives." in text and "Imagine number" not in text
    dialog.get_by_label("Include thoughts").check()
    assert "Imagine number" in download(page, "Download Markdown").path().read_text()
    click(library(page, "Scenes"), "Edit The Salt Lantern")
    assert zipfile.is_zipfile(download(page, "Export").path())
    click(library(page, "Characters"), "Edit Zoë")
    fill(dialog, Role="apiarist")
    assert "apiarist" in json.dumps(json.loads(download(page, "Export JSON").path().read_text()))
    (png := download(page, "Export PNG")).save_as(tmp_path / png.suggested_filename)
    assert png.suggested_filename.endswith(".png")

    chooser = library(page, "Import").locator("input[multiple]")
    chooser.set_input_files(folder / "ada.json")
    expect(dialog.locator(".lead")).to_have_text("Nothing new. 1 was already here.")
    chooser.set_input_files(folder.parent / "notes.txt")
    expect(dialog.locator(".notice")).to_contain_text("notes.txt")


def test_a_new_server_invents_a_cast_with_no_restart(page, server):
    server.answer = inventor
    dialog = library(page, "Servers")
    form = unfold(dialog, "Add a server")
    fill(form, Name="lab", Address=f"{server.url}/v1", **{"API key": KEY})
    click(form, "Test")
    expect(form).to_contain_text("2 models: mock, other")
    save(dialog, "Saved lab")
    assert KEY not in dialog.evaluate("d => d.innerHTML + [...d.querySelectorAll('input')].map(i => i.value)")
    fill(dialog, Model="lab:other")
    click(dialog, "Save and try it")
    expect(dialog).to_contain_text("lab:other answered")

    click(library(page, "Scenes"), "From a sentence")
    fill(dialog, **{"Your idea": "Three smugglers stuck in customs on Mars"})
    page.keyboard.press("Enter")
    expect(dialog.locator("h2")).to_have_text("Red Tape")
    expect(unfold(dialog, "Bex").get_by_label("Secret")).to_have_value("Bex swallowed the gem.")
    assert {seen.body["model"] for seen in server.seen} == {"other"}
    click(dialog, "Play")
    expect(page.locator(".line", has_text="A scanner begins to howl.")).to_be_visible()


def test_each_screen_passes_axe_and_fits_a_phone_in_the_dark(page):
    def check():
        assert serious_violations(page) == {}
        assert dialog.locator(".scroll").evaluate("part => part.scrollWidth <= part.clientWidth")

    dialog = library(page, "Characters")
    dialog.get_by_label("Mara", exact=True).check()
    check()
    click(library(page, "Scenes"), "Edit The Salt Lantern")
    unfold(unfold(dialog, "innkeeper"), "Mind and model")
    unfold(dialog, "Rules")
    check()
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.body.classList.add('dark')")
    check()
    for name in ("Characters", "Import", "Export", "Servers"):
        library(page, name)
        check()
