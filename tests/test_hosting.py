"""The running app over HTTP: who may reach it, and what two visitors can reach of each other."""

import asyncio
import io
import json
import zipfile
from contextlib import ExitStack

import httpx
import pytest
from gradio_client import Client
from starlette.routing import Route

import greenroom
from greenroom.page import actions, library
from greenroom.page.audio import audio_routes
from tests.conftest import free_port
from tests.programs import GREENROOM, web_app
from tests.server import Reply
from tests.visitor import Visitor

SECRET = "Zanzibar"
PASSWORD = "a long enough pässword"
SHELVES = ("characters", "scenes", "books", "players")


def serve(*options):
    return web_app([*GREENROOM, "serve", "--port", str(free_port()), *options])


def text_of(response):
    if not response.content.startswith(b"PK"):
        return response.text
    with zipfile.ZipFile(io.BytesIO(response.content)) as bundle:
        return str([bundle.read(name) for name in bundle.namelist()])


async def try_every_route(visitor, method, chat, screen):
    """Asks each of the page's routes for that chat, that screen and the character `hers`."""
    routes = [route for route in [*library.routes(None), *audio_routes(None)] if isinstance(route, Route)]
    paths = ["/visitor/key", "/visitor/download", *(r.path_format for r in routes if method in r.methods)]
    query = {"chat": chat, "key": "hers", "form": "json", "private": 1}
    body = {"key": "hers", "data": {"name": "Taken"}, "characters": ["hers"], "text": "/", "name": "ollama"}
    answers = {}
    for path in {path.format(shelf=shelf, screen=screen, cue=0) for path in paths for shelf in SHELVES}:
        params = query | {"form": "md"} if "chats" in path else query
        response = await visitor.http.request(
            method, path, params=params, json=body if method == "POST" else None
        )
        assert response.status_code < 500, path
        answers[path] = text_of(response)
    return answers


def test_two_visitors_reach_nothing_of_each_other_or_of_the_owner(server, home, monkeypatch):
    greenroom.Chat(title="Owners", cast=[{"name": "Mara"}], order="manual").send("My name is Owners.")
    monkeypatch.setenv("GREENROOM_HOSTING", "slots = 2, commands_a_minute = 1000")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-Owners")
    settings = (home / "settings.toml").read_text()

    async def visit(url):
        async with Visitor(url).on_the_page() as ann:
            for text in ("/set order = manual", f"My name is {SECRET}.", f"/rename {SECRET}"):
                await ann.say(text)
            card = {"data": {"name": "Hers", "personality": SECRET}}
            (await ann.http.post("/files/shelves/characters/save", json=card)).raise_for_status()
            server.replies = [Reply([f"Well now, {SECRET}, my dear friend"], hang=True)]
            event = (await ann.join(ann.handler("say"), [ann.chat, "/turn Mara"])).json()["event_id"]
            while not server.of("finalize"):
                await asyncio.sleep(0.01)
            hers, asked_before = server.of("finalize")[0], len(server.seen)

            # Bob knows all that Ann's address bar and network log hold, but for her cookie.
            async with Visitor(url, session=ann.session).on_the_page() as bob:
                shown = [await bob.call(bob.handler("load"), [], query={"chat": ann.chat})]
                for handler in bob.handlers:
                    if handler["api_name"] != "send":
                        for name in ("send", "typing", *actions._ACTIONS):
                            value = {
                                "action": name,
                                "value": f"/open {ann.chat}" if name == "send" else "Zan",
                            }
                            data = [ann.chat, "/history"][: len(handler["inputs"])]
                            shown.append(await bob.call(handler, data, event_data=value))
                            if len(data) != 1:  # only the page's remote takes actions
                                break
                for text in ("/stop", "/history", f"/delete {ann.chat}"):
                    shown.append(await bob.call(bob.handler("send"), [text, ann.chat]))
                    assert "no chat" in shown[-1]
                for text in (f"/delete {ann.chat}", "/add Hers", "/mind Mara", "/chats", "/turn Mara"):
                    shown.append(await bob.say(text))
                for method in ("GET", "POST"):
                    shown.append(str(await try_every_route(bob, method, ann.chat, ann.screen)))
                stop = {"session_hash": ann.session, "fn_index": ann.handler("say")["id"], "event_id": event}
                assert (await bob.http.post("/gradio_api/cancel", json=stop)).status_code == 403
                for path in (
                    f"call/say/{event}",
                    f"file={home}/greenroom.db",
                    f"deep_link?session_hash={ann.session}",
                ):
                    assert (await bob.http.get(f"/gradio_api/{path}")).status_code == 403
                for path in ("/config", "/gradio_api/info", "/monitoring/summary"):
                    shown.append((await bob.http.get(path)).text)
                file = {"path": str(home / "greenroom.db"), "meta": {"_type": "gradio.FileData"}}
                assert (await bob.join(bob.handler("say"), ["", file])).status_code == 400
                assert (await bob.join(bob.handler("say"), ["", "x" * 200_001])).status_code == 413

            everything = "\n".join([*shown, *(seen.prompt for seen in server.seen[asked_before:])])
            assert [word for word in (SECRET, "Owners", server.url) if word in everything] == []
            assert not hers.dropped.is_set()
            await ann.join(ann.handler("say"), [ann.chat, "/stop"])
            assert "dear friend" in str([message async for message in ann.messages()])
            answers = await try_every_route(ann, "GET", ann.chat, ann.screen)
            assert {path for path, text in answers.items() if SECRET in text} >= {
                "/visitor/download",
                "/files/chats/export",
                "/files/shelves/characters/item",
                "/files/shelves/characters/export",
            }
            assert str(home) not in str(answers)
            too_big = await ann.http.post("/files/pictures", content=bytes(5_000_001))
            assert "limit of 5 MB" in too_big.text
            return ann.chat, dict(ann.http.cookies)

    with serve("--public") as (url, _):
        chat, cookies = asyncio.run(visit(url))
        assert "blocks" in httpx.get(f"{url}?cookie=set", headers={"Sec-Fetch-Dest": "iframe"}).text
        assert httpx.get(f"{url}gradio_api/queue/data?session_hash=x").status_code == 401
        assert "cookie" in httpx.get(f"{url}visitor/download").text
        other_page = {"Origin": "http://localhost:1"}
        assert httpx.post(f"{url}visitor/key", headers=other_page, cookies=cookies).status_code == 403
        for own_cookies, expected in ((cookies, SECRET), (None, "no chat")):
            client = Client(
                url, httpx_kwargs={"cookies": own_cookies}, analytics_enabled=False, verbose=False
            )
            assert expected in json.dumps(list(client.submit("/history", chat, api_name="/send")))
            client.close()
    assert (home / "settings.toml").read_text() == settings
    [token] = cookies.values()
    assert not any(token.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_two_processes_on_postgres_share_the_chats_and_the_daily_budget(server, postgres, monkeypatch):
    monkeypatch.setenv("GREENROOM_HOSTING", "total_replies_a_day = 7")

    async def visit(first, second):
        async with (
            Visitor(first).on_the_page() as here,
            Visitor(second, here.http.cookies).on_the_page() as there,
        ):
            assert there.chat == here.chat
            for text in ("/set order = manual", "/set mind = quick"):
                await here.say(text)

            async def talk(visitor, word):
                for number in range(10):
                    assert "role=alert" not in await visitor.say(f"{word}-{number}.")

            await asyncio.gather(talk(here, "Here"), talk(there, "There"))
            for visitor in (here, there):
                history = await visitor.call(visitor.handler("send"), ["/history", here.chat])
                assert all(
                    f"{word}-{number}." in history for word in ("Here", "There") for number in range(10)
                )

        async def use_up(url):
            async with Visitor(url).on_the_page() as stranger:
                await stranger.say("/set mind = quick")
                shown = await stranger.say("/round 3")
                assert "for all visitors are used up" in shown and "Here-" not in shown

        await asyncio.gather(*map(use_up, (first, second, first, second)))

    with ExitStack() as apps:
        asyncio.run(visit(*(apps.enter_context(serve("--public"))[0] for _ in range(2))))
    assert len(server.seen) == 7


def test_other_pages_cannot_use_the_private_app_even_from_this_machine(server):
    with serve() as (url, _), httpx.Client(base_url=url) as http:
        link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
        assert (
            "frame-ancestors 'self'"
            in http.get("/", headers=link).raise_for_status().headers["Content-Security-Policy"]
        )
        assert http.get("/files/servers").status_code == 200
        for headers in (
            link,
            {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "no-cors"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Host": "127.0.0.1.elsewhere.example"},
        ):
            for method, path in (
                ("GET", "/files/servers"),
                ("GET", "/config"),
                ("POST", "/gradio_api/queue/join"),
            ):
                assert http.request(method, path, headers=headers).status_code == 403


def test_a_password_guards_every_route_under_any_host_name(server, monkeypatch):
    monkeypatch.setenv("GREENROOM_PASSWORD", PASSWORD)
    with serve() as (url, _), httpx.Client(base_url=url, headers={"Host": "study.example"}) as http:
        for path in ("/", "/config", "/files/servers", "/gradio_api/info"):
            for wrong in (None, ("me", "not the password"), ("me", "")):
                assert http.get(path, auth=wrong).status_code == 401
            assert http.get(path, auth=("me", PASSWORD)).status_code == 200
        assert http.get("/", headers={"Authorization": "Basic ?"}).status_code == 401
        other_page = {"Origin": "http://elsewhere.example"}
        assert http.get("/config", auth=("me", PASSWORD), headers=other_page).status_code == 403


@pytest.mark.parametrize(("password", "refusal"), [("", "add --public"), ("short", "12 characters")])
def test_listening_beyond_loopback_needs_public_mode_or_a_password(monkeypatch, password, refusal):
    from greenroom.page import server
    from settings.errors import GreenroomError

    monkeypatch.setenv("GREENROOM_PASSWORD", password)
    monkeypatch.delattr(server, "Page")  # so that a failure here cannot start to listen
    for address in ("0.0.0.0", "::"):
        with pytest.raises(GreenroomError, match=refusal):
            server.serve(None, address=address, open_browser=False)
