"""Public mode below the page: limits, budgets, the queue, keys and expiry."""

import asyncio
import gc
import time
import weakref

import pytest
import sqlalchemy as sa

from graph.public import House
from graph.public.house import IDLE_MINUTES
from graph.session import Session
from settings.errors import GreenroomError
from settings.servers import load_settings
from story import tables
from story.database import open_database
from story.register import DAY
from tests.conftest import CAST
from tests.server import ModelServer, Reply


class Guest:
    def __init__(self, house, name, **keys):
        self.studio = house.studio(name)
        scene = self.studio.library.build_scene({"cast": CAST, "order": "manual", "mind": "quick"} | keys)
        self.session = Session(self.studio, self.studio.create(scene))
        self.events = []

    async def send(self, text):
        """The error, if there was one."""
        events = []
        await self.session.send(text, lambda event: (events.append(event), self.events.append(event)))
        return " ".join(event.message for event in events if event.event == "error")

    @property
    def places(self):
        statuses = (event.text for event in self.events if event.event == "status")
        return list(dict.fromkeys(int(w) for text in statuses for w in text.split() if w.isdigit()))


@pytest.fixture
def anyio_backend():
    return "asyncio"


pytestmark = pytest.mark.anyio


@pytest.fixture
def open_house(server, home, monkeypatch):
    def open_house(hosting=""):
        monkeypatch.setenv("GREENROOM_HOSTING", hosting)
        return House(load_settings(), open_database(home), home)

    return open_house


@pytest.fixture
def later(monkeypatch):
    """Moves the clocks of public mode on, and leaves the event loop's alone."""

    class Clock:
        ahead = 0

        def time(self):
            return started + self.ahead

        monotonic = time

    started, clock = time.time() // DAY * DAY + DAY / 2, Clock()
    for module in ("story.register", "graph.public.house", "graph.public.studio", "graph.public.waiting"):
        monkeypatch.setattr(f"{module}.time", clock)
    return lambda seconds: setattr(clock, "ahead", clock.ahead + seconds)


@pytest.fixture
def provider():
    provider = ModelServer()
    yield provider
    provider.shutdown()
    provider.server_close()


async def until(check):
    async with asyncio.timeout(30):
        while not check():
            await asyncio.sleep(0.01)


def rows(home, table):
    with open_database(home).connect() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


async def test_no_command_reaches_another_visitors_chat_or_memories(open_house, server):
    house = open_house()
    ann, bob = Guest(house, "ann"), Guest(house, "bob")
    await ann.send("My name is Zanzibar.")
    await ann.send("/mind Mara")
    [note] = next(event for event in ann.events if event.event == "mind").notes
    chat, line = ann.session.chat.id, ann.session.chat.transcript.head

    for command in (f"/open {chat}", f"/delete {chat}"):
        assert "no chat" in await bob.send(command)
    for command in ("/forget #{}", "/pin #{}", "/unpin #{}", "/correct #{} mine"):
        assert "no memory" in await bob.send(command.format(note.id))
    for command in ("/take #{}", "/inspect #{}", "/edit #{} mine"):
        assert "no line" in await bob.send(command.format(line))
    for command in ("/chats", "/chats zanzi", "/mind Mara", "/recall Mara: name", "Who am I?", "/turn Mara"):
        assert not await bob.send(command)

    assert "Zanzibar" not in f"{bob.events} {server.seen[-1].prompt}"
    assert not [event for event in bob.events if event.event == "info" and chat in event.text]
    again = Guest(house, "ann")
    await again.send("/turn Mara")
    assert "Zanzibar" in server.seen[-1].prompt


async def test_only_the_owners_list_can_be_used_and_no_path(open_house, server, home):
    house = open_house('models = ["openai:other", "openai:/srv/weights/big.gguf"]')
    (home / "private.toml").write_text('[[cast]]\nname = "Hidden"')
    ann = Guest(house, "ann")
    assert await ann.studio.models.offered() == ["openai:mock", "openai:other", "openai:big.gguf"]
    for model in ("openai:dear", "ollama:mock", "mock", f"local:{home}/x.gguf", "local:", server.url):
        assert "not offered here" in await ann.send(f"/set Mara: model = {model}")
        assert "not offered here" in await ann.send(f"/addmodel {model}")
        assert "not offered here" in await Guest(house, "bob", cast=[{"name": "A", "model": model}]).send(
            "/turn"
        )
    for path in (home / "private.toml", "../../private.toml"):
        assert "no scene" in await ann.send(f"/new {path}")
    assert not server.seen

    for command in ("/set Mara: model = openai:big.gguf", "/turn Mara", "/inspect"):
        assert not await ann.send(command)
    assert server.seen[0].body["model"] == "/srv/weights/big.gguf"
    assert "openai:big.gguf" in str(ann.events) and "/srv" not in str(ann.events)


async def test_errors_keep_the_owners_addresses_keys_and_paths_to_the_log(
    open_house, server, home, monkeypatch, caplog
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-owner")
    ann = Guest(open_house(), "ann")
    server.replies = [Reply(status=404), Reply(status=401), Reply(status=500, error="db7.internal is down")]
    for _ in range(3):
        assert "The model failed" in await ann.send("/turn")
    (ann.studio.library.folder / "scenes").mkdir(parents=True)
    (ann.studio.library.folder / "scenes" / "broken.toml").write_text("= no")
    assert "broken.toml" in await ann.send("/new broken")

    for private in ("127.0.0.1", "sk-owner", "OPENAI_API_KEY", "db7", str(home)):
        assert private not in str(ann.events)
    assert server.url in caplog.text and "db7.internal" in caplog.text


async def test_one_visitors_words_do_not_change_the_engine_for_others(open_house, server):
    house = open_house()
    ann, bob = Guest(house, "ann"), Guest(house, "bob")
    server.replies = ["A plan</think>Hello.", Reply(status=400, error="maximum context exceeded")]
    await ann.send("/round")
    theirs, others = [await guest.studio.models.ready("", print) for guest in (ann, bob)]
    assert theirs.thinks_aloud and not others.thinks_aloud and theirs.context < others.context


async def test_each_limit_refuses_with_its_number(open_house, server, later):
    house = open_house(
        "line = 40, cast = 4, words = 120, run = 5, replies_a_minute = 7, commands_a_minute = 9"
    )
    ann = Guest(house, "ann", steer=False)
    assert "41 characters, and the limit here is 40" in await ann.send("x" * 41)
    assert not await ann.send("/add Four: shy")
    assert "4 characters in a cast" in await ann.send("/add Five: bold")
    assert "120 words" in await ann.send("/set words = 121")
    with pytest.raises(GreenroomError, match="4 characters in a cast"):
        Guest(house, "bob", cast=[{"name": name} for name in "ABCDE"])

    assert "5 replies at a go" in await ann.send("/round 2")
    assert len(server.seen) == 5
    assert "7 replies a minute; try again in 60 s" in await ann.send("/round")
    assert len(server.seen) == 7
    assert not await Guest(house, "bob").send("/turn")
    errors = [await ann.send("/help") for _ in range(5)]
    assert not any(errors[:4]) and "9 lines and commands a minute" in errors[4]
    assert not await ann.send("/stop")

    later(61)
    assert not await ann.send("/auto")
    assert len(server.seen) == 13


async def test_storage_is_limited_for_each_and_for_all_and_deleting_makes_room(open_house, later):
    house = open_house("line = 20000, upload_mb = 1, storage_mb = 1, total_mb_a_day = 2")
    ann = Guest(house, "ann")
    with pytest.raises(GreenroomError, match="limit of 1 MB"):
        ann.studio.allow_upload(1_000_001)
    ann.studio.library.folder.mkdir(parents=True)
    (ann.studio.library.folder / "portrait").write_bytes(bytes(900_000))
    errors = [await ann.send("/narrate " + "word " * 3900) for _ in range(6)]
    assert not any(errors[:4]) and "your 1 MB of storage" in errors[5]
    with pytest.raises(GreenroomError, match="your 1 MB"):
        ann.studio.allow_upload(50_000)
    assert not await ann.send(f"/delete {ann.session.chat.id}")
    assert not await ann.send("/narrate Room again.")

    house.studio("bob").allow_upload(800_000)
    with pytest.raises(GreenroomError, match="storage for all visitors"):
        house.studio("cy").allow_upload(800_000)


async def test_the_daily_budget_outlasts_a_new_identity_and_a_restart(open_house, server, later):
    limits = "replies_a_day = 2, total_replies_a_day = 3"
    house = open_house(limits)
    assert "your 2 replies for today" in await Guest(house, "ann").send("/round")
    assert "3 replies for all visitors are used up" in await Guest(house, "bob").send("/round")
    assert "used up" in await Guest(open_house(limits), "cy").send("/draft")
    assert len(server.seen) == 3
    later(DAY)
    assert not await Guest(house, "ann").send("/turn")


async def test_the_queue_shows_the_place_and_takes_visitors_in_turn(open_house, server):
    house = open_house()
    ann, bob, cy, dee = (Guest(house, name, premise=f"Of {name}.") for name in ("ann", "bob", "cy", "dee"))
    server.replies = [Reply(["Well"], hang=True)]
    holding = asyncio.create_task(dee.send("/turn"))
    await until(lambda: server.seen)
    runs = []
    for guest, command in ((ann, "/round"), (cy, "/turn"), (bob, "/round")):
        runs.append(asyncio.create_task(guest.send(command)))
        await until(lambda guest=guest: guest.places)
    second_tab = Guest(house, "ann", premise="Of ann.")
    runs.append(asyncio.create_task(second_tab.send("/turn")))
    await until(lambda: "other reply" in str(second_tab.events))

    await cy.send("/stop")  # leaves the queue, and pays nothing
    await until(lambda: len(bob.places) > 1)
    assert (ann.places, cy.places, bob.places) == ([1], [2], [3, 2])
    await dee.send("/stop")
    assert not any(await asyncio.gather(holding, *runs))
    served = [seen.prompt.partition("Of ")[2][:3] for seen in server.seen]
    assert served[:3] == ["dee", "ann", "bob"] and (served.count("ann"), served.count("bob")) == (4, 3)


async def test_slots_let_visitors_share_a_server_on_this_machine(open_house, server):
    house = open_house("slots = 2")
    server.answer = lambda _: Reply(["Well"], hang=True)
    guests = [Guest(house, name) for name in ("ann", "bob", "cy")]
    runs = [asyncio.create_task(guest.send("/turn")) for guest in guests]
    await until(lambda: len(server.seen) == 2 and any(guest.places for guest in guests))
    for run in runs:
        run.cancel()
    await asyncio.wait(runs)


async def test_nobody_thinks_ahead_on_the_shared_model(open_house, home, server):
    (home / "settings.toml").write_text("think_ahead = true")
    ann = Guest(open_house(), "ann", mind="full")
    before = asyncio.all_tasks()
    ann.session.typing("Mara, hello")
    await asyncio.gather(*asyncio.all_tasks() - before)
    assert not server.seen


async def test_a_visitors_key_goes_only_to_its_provider_and_is_never_stored(
    open_house, server, provider, home, monkeypatch, later
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-owner")
    house = open_house(f'providers = {{openai = "{provider.url}/v1"}}, total_replies_a_day = 1')
    ann, bob = Guest(house, "ann"), Guest(house, "bob")
    with pytest.raises(GreenroomError, match="providers here are: openai"):
        ann.studio.models.use_key(server.url, "mine", "sk-ann")
    ann.studio.models.use_key("openai", "mine", "sk-ann")
    assert not await ann.send("/set Osric: model = openai:dear")
    assert "not offered" in await ann.send("/set Wren: model = local:x/y")
    assert not await ann.send("/round")
    assert not await bob.send("/turn")
    provider.replies = [Reply(status=500, error="bad key sk-ann"), Reply(status=401)]
    assert "bad key [key]" in await ann.send("/turn Mara")
    assert "refused the API key" in await ann.send("/turn Mara")
    await ann.send("/inspect")

    assert [seen.body["model"] for seen in provider.seen[:3]] == ["mine", "dear", "mine"]
    for place, key in ((provider, "sk-ann"), (server, "sk-owner")):
        assert {seen.headers["authorization"] for seen in place.seen} == {f"Bearer {key}"}
    assert "sk-ann" not in str(ann.events)
    assert not any(b"sk-ann" in path.read_bytes() for path in home.rglob("*") if path.is_file())

    provider.replies = [Reply(["Well"], hang=True)]
    run = asyncio.create_task(ann.send("/turn Mara"))
    await until(lambda: len(provider.seen) == 6)
    with pytest.raises(GreenroomError, match="being written"):  # or it could go on at the owner's cost
        ann.studio.models.use_key("", "", "")
    await ann.send("/stop")
    await run
    later(60 * IDLE_MINUTES + 1)
    house.sweep()
    assert "used up" in await ann.send("/turn Mara")
    assert len(provider.seen) == 6


async def test_idle_studios_are_freed_onlookers_leave_nothing_and_players_expire(open_house, home, later):
    house = open_house("keep_days = 2")
    owner = open_database(home)
    with owner.begin() as connection:
        row = {"id": "own", "title": "", "scene": {}, "muted": [], "absent": [], "afresh": False}
        connection.execute(tables.chats.insert().values(**row, updated=0, visitor=""))
    ann, crawler = Guest(house, "ann"), Guest(house, "crawler")
    await ann.send("My name is Ann.")
    await crawler.send("")
    folder, studio = ann.studio.library.folder, weakref.ref(ann.studio)
    folder.mkdir(parents=True)
    del ann, crawler

    later(60 * IDLE_MINUTES + 1)
    house.sweep()
    await until(lambda: gc.collect() >= 0 and studio() is None)
    assert (rows(home, tables.chats), rows(home, tables.visitors)) == (2, 1)
    later(1.5 * DAY)
    assert house.studio("ann").archive.find()  # a visit starts the days afresh
    later(1.5 * DAY)
    house.sweep()
    assert folder.exists() and rows(home, tables.notes)
    later(DAY)
    house.sweep()
    assert not folder.exists()
    assert [
        rows(home, table) for table in (tables.lines, tables.notes, tables.visitors, tables.spending)
    ] == [0] * 4
    assert rows(home, tables.chats) == 1


async def test_a_flood_of_onlookers_displaces_neither_a_player_nor_the_disk(open_house, home):
    house = open_house("visitors = 3")
    ann = Guest(house, "ann")
    await ann.send("Hello")
    for number in range(10):
        house.studio(f"crawler-{number}").latest()
    assert house.studio("ann") is ann.studio and rows(home, tables.chats) == 3


@pytest.mark.parametrize(
    ("text", "named"), [("slots = 0", "slots"), ("slot = 2", "slot"), ("4", "like this")]
)
async def test_a_mistake_in_the_limits_is_named(open_house, text, named):
    with pytest.raises(GreenroomError, match=named):
        open_house(text)
