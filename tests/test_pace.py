"""In autoplay the next line is written behind a curtain, and appears only when the player is ready."""

import asyncio
from contextlib import asynccontextmanager

from graph.session import Session
from graph.studio import Studio
from nodes import events
from nodes.pace import WORDS_A_SECOND, Pace
from tests.conftest import CAST
from tests.server import Reply


class Player(Pace):
    """Is ready for another line only when told."""

    def __init__(self):
        super().__init__()
        self.shown = []
        self.written = asyncio.Queue()
        self.go = asyncio.Semaphore(0)

    @property
    def busy(self):
        return bool(self.lines)

    @property
    def lines(self):
        return [(event.text, event.status) for event in self.shown if isinstance(event, events.Message)]

    async def ready(self):
        await self.go.acquire()

    def overhear(self, event):
        if isinstance(event, events.Token):
            self.written.put_nowait(event)


@asynccontextmanager
async def autoplay(turns):
    """Yields once the second line has been begun."""
    studio, player = Studio.own(), Player()
    scene = studio.library.build_scene({"cast": CAST, "order": "list", "mind": "quick"})
    session = Session(studio, studio.create(scene), pace=player)
    async with asyncio.timeout(60):
        run = asyncio.create_task(session.send(f"/auto {turns}", player.shown.append))
        await player.written.get()
        yield session, player, run
    await studio.close()


def test_the_next_line_is_written_at_once_and_appears_afterwards(server):
    async def play():
        async with autoplay(2) as (session, player, run):
            assert "Second" not in repr(player.shown) and len(session.chat.transcript.branch) == 1
            player.go.release()
            await run
            assert player.lines == [("First.", "complete"), ("Second.", "complete")]

    server.replies = ["First.", "Second."]
    asyncio.run(play())


def test_a_line_that_never_appeared_leaves_no_trace(server, home):
    async def play():
        async with autoplay(5) as (session, player, run):
            await session.send("/narrate Thunder.", player.shown.append)
            await run
            await session.send("/turn Osric", player.shown.append)
            assert [text for text, _ in player.lines] == ["First.", "Thunder.", "Third."]
            assert "Unseen" not in repr(player.shown) + server.seen[-1].prompt

    server.replies = ["First.", Reply(["Unseen words"], hang=True), "Third."]
    asyncio.run(play())
    assert not any(b"Unseen" in path.read_bytes() for path in home.glob("greenroom.db*"))


def test_whoever_leaves_before_a_line_appears_neither_says_nor_hears_it(server):
    async def play():
        async with autoplay(2) as (session, player, run):
            await session.send("/leave Osric", player.shown.append)
            player.go.release()
            player.go.release()
            await run
            second = session.chat.transcript.branch[-1]
            assert (second.speaker, second.text, second.listeners) == ("Wren", "Instead.", ["Mara"])
            assert len(player.lines) == 2

    server.replies = ["First.", "Unseen.", "Instead."]
    asyncio.run(play())


def test_a_failure_waits_its_turn(server):
    async def play():
        async with autoplay(3) as (_, player, run):
            assert not any(isinstance(event, events.Error) for event in player.shown)
            player.go.release()
            await run
            assert player.lines[-1] == ("Half a", "incomplete") and "cut off" in player.shown[-2].message

    server.replies = ["First.", Reply(["Half a"], finish=None)]
    asyncio.run(play())


def test_reading_time_runs_from_a_lines_first_word(monkeypatch):
    pace, now = Pace(), 100
    monkeypatch.setattr("nodes.pace.time.monotonic", lambda: now)
    pace.follow(events.Token("Mara", "word"))
    now = 105
    pace.follow(
        events.Message(1, "Mara", "word " * round(10 * WORDS_A_SECOND), "complete", "character", False, [])
    )
    now = 109
    assert pace.busy
    now = 111
    assert not pace.busy
