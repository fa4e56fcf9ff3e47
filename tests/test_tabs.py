"""A tab's screen is its own visitor's, and is freed when the tab closes or has long been idle."""

import asyncio
import gc
import weakref
from types import SimpleNamespace

import pytest

from graph.studio import Studio
from greenroom.page import tabs
from greenroom.page.actions import act
from story.archive import Archive


@pytest.fixture
def open_tabs(home):
    own = Studio.own()
    own.models.settings = own.models.settings.model_copy(update={"voices": "kokoro"})
    studios = {
        name: Studio(own.models, own.library, Archive(own.archive.database, home, name))
        for name in ("ann", "bo")
    }
    return tabs.Tabs(SimpleNamespace(public=True, studio=lambda request: studios[request.visitor]))


def request(visitor, tab="same"):
    return SimpleNamespace(visitor=visitor, session_hash=tab)


def test_another_visitors_session_hash_and_ids_reach_nothing(open_tabs):
    anns = open_tabs.screen(request("ann"), "")
    bos = open_tabs.screen(request("bo"), anns.session.chat.id)
    assert bos is not anns and bos.session.chat.id != anns.session.chat.id
    assert open_tabs.find(request("bo"), anns.id) is None
    open_tabs.close(request("bo"))
    assert open_tabs.find(request("ann"), anns.id) is anns


def test_a_closed_or_surplus_tab_is_freed(open_tabs, monkeypatch):
    monkeypatch.setattr(tabs, "MOST", 2)
    screens = [weakref.ref(open_tabs.screen(request("ann", tab), "")) for tab in "abc"]
    open_tabs.close(request("ann", "c"))
    gc.collect()
    assert [screen() is not None for screen in screens] == [False, True, False]
    monkeypatch.setattr(tabs, "IDLE_SECONDS", -1)
    open_tabs.screen(request("bo"), "")
    gc.collect()
    assert screens[1]() is None


def test_a_visitor_has_no_speech_engine_and_a_malformed_action_is_refused(open_tabs):
    async def answer(name, value):
        screen.answers = []
        async for _ in act(screen, name, value):
            pass
        return screen.changes().get("answers", "")

    screen = open_tabs.screen(request("ann"), "")
    wanted = {"thoughts": False, "aloud": True, "sample": True, "server": True, "voices": [["Zira", True]]}
    asyncio.run(answer("prefer", wanted))
    assert screen.reader.frame()["cues"] and asyncio.run(screen.reader.clip(1)) is None
    assert "Visitors cannot record" in asyncio.run(answer("make_recording", False))
    assert "does not know" in asyncio.run(answer("slide", "__init__"))
