"""Commands that add lines, or have them written."""

from dataclasses import replace

from graph import plans
from graph.commands.order import Order, command, count
from graph.speakers import Choice
from nodes.events import Draft, Event, Info, Next, Rewind, Token
from nodes.state import Take, Turn
from settings.character import fold
from settings.scene import NARRATOR


async def say(order: Order, text: str) -> None:
    await order.take_floor()
    order.save(order.chat.next_line(order.chat.scene.player.name, "player", text))
    await order.play(plans.answers(order.chat))


@command("/turn [NAME]", "one reply, from NAME or from whoever is next")
async def turn(order: Order, name: str) -> None:
    name = name and order.present(name)
    await order.take_floor()
    choice = Choice(name, "was given the turn") if name else plans.next_speaker(order.chat)
    await order.play([plans.turn_for(order.chat, choice)])


@command("/round [N]", "N rounds in cast order")
async def round_(order: Order, rounds: str) -> None:
    await order.play(plans.rounds(order.chat, count(rounds, 1, plans.MAX_ROUNDS)))


@command("/auto [N]", "the cast talks on its own, for N turns or until stopped")
async def auto(order: Order, turns: str) -> None:
    budget = count(turns, order.studio.models.settings.auto_turns, plans.MAX_TURNS)
    plan = plans.autoplay(order.chat, budget, lambda why: order.emit(Info(why)))
    await order.play(plans.paced(plan, order.pace) if order.pace else plan)


@command("/stop", "stop the reply, and the rest of the run")
async def stop(order: Order, _: str) -> None:
    await order.take_floor()


@command("/as NAME: TEXT", "write a line for NAME; with 'NAME to OTHER', a whisper")
async def as_(order: Order, argument: str) -> None:
    name, text = order.name_and_text(argument, "/as")
    player, listener = order.chat.scene.player.name, None
    if " to " in name and name not in order.chat.scene.names:
        name, _, listener = name.partition(" to ")

    def anybody(name: str) -> str:
        return player if fold(name) == fold(player) else order.present(name)

    name, listener = anybody(name), listener and anybody(listener)
    await order.take_floor()
    order.save(order.chat.next_line(name, "player" if name == player else "character", text, listener))


@command("/narrate TEXT", "add a line as the narrator")
async def narrate(order: Order, text: str) -> None:
    await order.take_floor()
    order.save(order.chat.next_line(NARRATOR, "narrator", text))


@command("/whisper NAME: TEXT", "only NAME hears it, and only you hear the answer")
async def whisper(order: Order, argument: str) -> None:
    name, text = order.name_and_text(argument, "/whisper")
    name, player = order.present(name), order.chat.scene.player.name
    await order.take_floor()
    order.save(order.chat.next_line(player, "player", text, whisper_to=name))
    await order.play([Turn(order.chat.next_line(name, "character", whisper_to=player), "was whispered to")])


@command("/next", "who would speak next, and why")
async def next_(order: Order, _: str) -> None:
    choice = plans.next_speaker(order.chat)
    order.emit(Next(choice.name, choice.reason))


@command("/draft [HINT]", "have your next line drafted; nothing is saved")
async def draft(order: Order, hint: str) -> None:
    from graph.character import write  # late, like the supervisor

    def unspoken(event: Event) -> None:
        if not isinstance(event, Token | Rewind):
            order.emit(event)

    await order.take_floor()
    turn, take = Turn(order.chat.next_line(order.chat.scene.player.name, "player"), hint=hint[:200]), Take()
    await write(turn, take, replace(order.conversation.context, emit=unspoken))
    order.emit(Draft(f"/whisper {take.whisper_to}: {take.text}" if take.whisper_to else take.text))
