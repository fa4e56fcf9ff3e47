import random
from collections import Counter
from itertools import groupby

import pytest

from benchmarks import speakers as benchmark
from graph.speakers import Choice, Member, Said, choose, follow_up, named

PLAYER = "Traveller"
MARA = Member("Mara", role="innkeeper", concerns="Warm, quick to bargain. Brews her own ale.")
OSRIC = Member("Osric the Grey", aliases=("Oz",), role="captain of the guard", concerns="Hunts smugglers.")
TILLY = Member("Tilly", concerns="A healer who knows herbs and poisons.")
INN = [MARA, OSRIC, TILLY, Member("Will"), Member("May")]
M, G, T = MARA.name, OSRIC.name, TILLY.name
NAMES = ["Mara", "Osric", "Tilly", "Brann", "Yusuf", "Ines", "Kofi", "Lena", "Piet", "Rosa", "Sven", "Una"]


def run(cast, line, replies=None):
    """Who answers the player's line before the floor comes back."""
    talk = [Said(PLAYER, line)]
    choice = choose(cast, talk, PLAYER)
    while choice:
        talk.append(Said(choice.name, (replies or {}).get(choice.name, "So it goes.")))
        assert len(talk) < 20
        choice = follow_up(cast, talk, PLAYER)
    return [said.speaker for said in talk[1:]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mara, what do you make of Osric?", [M]),
        ("I don't trust Osric. What about you, Mara?", [M]),
        ("What do you think of Osric, Mara?", [M]),
        ("Osric? I don't trust him. Do you, Mara?", [M]),
        ("hey mara what did osric say", [M]),
        ("what do you think mara", [M]),
        ("mara is osric lying?", [M]),
        ("MARA! A drink!", [M]),
        ("**Mara**: your view", [M]),
        ("Mara, Osric is lying.", [M]),
        ("Mara, ask Osric about the key.", [M]),
        ("*turns to Mara* Is Osric always like this?", [M]),
        ("*glances at Osric* Mara, a word.", [M]),
        ("I ask the innkeeper about Osric.", [M]),
        ("I'd like to hear from Tilly about Osric.", [T]),
        ("Thanks, Mara. Osric, go on.", [G]),
        ("Thanks, Mara.", [M]),
        ("is that so @osric", [G]),
        ("Oz, wake up", [G]),
        ("Captain, a word about Mara.", [G]),
        ("innkeeper, a room!", [M]),
        ("Tilly, Mara, come here.", [T, M]),
        ("Osric and Mara, what happened?", [G, M]),
        ("@tilly @mara thoughts?", [T, M]),
        ("Mara, fetch water. Tilly, hold him.", [M, T]),
        ("Will, help me", ["Will"]),
        ("What now, May?", ["May"]),
        ("hey will what happened", ["Will"]),
        ("May I ask you something, Mara?", [M]),
        ("May, will you come?", ["May"]),
        ("Will, may I sit?", ["Will"]),
        ("Not you, Osric. Mara, speak.", [M]),
        ("Can you help me Mara", [M]),
        ("Will May come?", []),
        ("Will you help?", []),
        ("hey will you help?", []),
        ("May I?", []),
        ("I know you will.", []),
        ("Come what may, we sail.", []),
        ("Mara and Osric are lying.", []),
        ("I met Mara, Osric, and Tilly.", []),
        ("Osric, the old fool, is lying.", []),
        ("This is my friend, Osric.", []),
        ("Do you trust Osric?", []),
        ("Mara is Osric's sister.", []),
        ("Mara's ale is sour.", []),
        ("The, uh, marathon.", []),
        ("Write to inn@mara.example", []),
        ("", []),
    ],
)
def test_spoken_to_not_about(text, expected):
    assert named(INN, text) == expected


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (("Zoë", "René"), "ZOE, where is rene?"),
        (("Soren", "Rene"), "¿Dónde está René, Søren?"),
        (("Dr. Ada Reed", "Dr. Tom Reed"), "Dr. Ada, is Tom right?"),
        (("Мария", "Иван"), "Что сказал Иван, МАРИЯ?"),
        (("أحمد", "مريم"), "ما رأيك في مريم يا احمد؟"),
        (("小明", "小红"), "小明你觉得小红怎么样？"),
        (("小明", "小红"), "小红走了，你觉得呢小明？"),
        (("田中美咲", "健太"), "美咲さん、健太はどこ？"),
        (("美咲", "健太"), "美咲さんは健太をどう思う？"),
        (("김민수", "지영"), "민수야, 지영은 어디 있어?"),
        (("สมชาย", "มาลี"), "สมชายครับ มาลีอยู่ที่ไหน"),
        (("मीरा", "राम"), "मीरा जी, राम कहाँ है?"),
        (("Mara", "Osric"), "Mara你觉得Osric怎么样？"),
        (("llama3.2", "llama3"), "llama3.2, is llama3 right?"),
        (("llama3", "llama3.2"), "llama3, is llama3.2 right?"),
        (("qwen3:4b", "qwen3:8b"), "@qwen3:4b review qwen3:8b"),
        (("qwen3:4b", "llama3.2"), "qwen, what did llama miss?"),
        (("C++ (bot)", "R2"), "c++ (bot), is R2 right?"),
    ],
)
def test_names_in_any_script(names, text):
    assert named([Member(name) for name in names], text) == [names[0]]


def test_a_shared_part_of_a_name_calls_nobody():
    cast = [Member("Captain Ada Reed"), Member("Captain Tom Reed")]
    assert named(cast, "Captain, report! Reed, now!") == []


def test_a_muted_name_is_not_mistaken_for_another():
    cast = [Member("Ann Lee", available=False), Member("Lee"), MARA]
    assert named(cast, "@Ann Lee, hello") == []
    assert choose(cast, [Said(PLAYER, "Ann Lee, hello")], PLAYER).name != "Ann Lee"


def test_an_address_is_found_anywhere_in_a_huge_line():
    padding = "The rain goes on and on. " * 400
    assert named(INN, f"{padding}Tilly, look. {padding}") == [T]
    assert named(INN, "I saw Osric there. " * 1000 + "Did you, Mara?") == [M]


def test_the_card_decides_an_open_question():
    talk = [Said(M, "Sit down."), Said(PLAYER, "Which of these herbs is a poison?")]
    assert choose(INN, talk, PLAYER) == Choice(T, "cares about this")


def test_a_question_to_the_player_keeps_the_asker_in_the_conversation():
    talk = [Said(PLAYER, "Tilly, hello."), Said(T, "Where are you from?"), Said(PLAYER, "The north.")]
    assert choose(INN, talk, PLAYER) == Choice(T, "is in the conversation")


def test_the_later_of_two_lines_decides():
    talk = [Said(PLAYER, "Mara, hello."), Said(PLAYER, "Tilly, you first."), Said(PLAYER, "Well?")]
    assert choose(INN, talk, PLAYER).name == T


def test_a_silent_member_speaks_only_when_addressed_or_alone():
    shy = Member("Tilly", talkativeness=0)
    assert run([shy, MARA], "Hello.") == [M]
    assert run([shy, MARA], "Tilly, hello.") == [T]
    assert run([shy], "Hello.") == [T]


def test_nobody_available_is_an_error():
    with pytest.raises(ValueError, match="Nobody"):
        choose([Member("Mara", available=False)], [], PLAYER)


def test_those_addressed_answer_in_order_even_past_a_question():
    assert run(INN, "Tilly, Osric and Mara, report.", {T: "Why do you ask?"}) == [T, G, M]
    assert run(INN, "Mara, a room.") == [M]


@pytest.mark.parametrize(
    ("line", "voices"),
    [
        ("What do you all think?", 4),
        ("Hello everyone!", 4),
        ("大家觉得呢？", 4),
        ("You two, come here.", 2),
        ("Everyone knows that.", 2),
        ("What a night.", 2),
    ],
)
def test_how_many_answer(line, voices):
    answers = run(INN, line)
    assert len(answers) == len(set(answers)) == voices


def test_characters_answer_one_another_and_then_stop():
    assert run(INN, "Mara, a room.", {M: "Tilly, is one free?"}) == [M, T]
    assert run(INN, "Mara, a room.", {M: "Tilly, you go.", T: "Mara, you go."}) == [M, T, M, T]


@pytest.mark.parametrize("reply", ["What brings you here? *smiles*", "Tilly, sit. And the road, Traveller?"])
def test_a_question_to_the_player_hands_the_floor_back(reply):
    assert run(INN, "What a night.", {M: reply}) == [M]


def test_rules_hold_in_random_talk():
    rng = random.Random(0)
    pieces = [*NAMES, ",", "?", "you all", "*", "@", "\n", "herbs", "你", "🙂", PLAYER]
    for _ in range(300):
        names = NAMES[: rng.randint(1, 12)]
        cast = [Member(n, talkativeness=rng.choice([0, 0.1, 1]), available=rng.random() < 0.7) for n in names]
        available = [member.name for member in cast if member.available]
        if not available:
            continue
        speakers = rng.choices([*names, PLAYER, "Narrator"], k=rng.randint(1, 30))
        talk = [Said(who, " ".join(rng.choices(pieces, k=rng.randint(0, 6)))) for who in speakers]
        allowed = [name for name in available if name != speakers[-1]] or available
        assert choose(cast, talk, PLAYER).name in allowed
        assert (follow_up(cast, talk, PLAYER) or Choice(allowed[0], "")).name in allowed
        target = rng.choice(available)
        assert choose(cast, [*talk, Said(PLAYER, f"{target}, well?")], PLAYER).name == target


WORDS = "the a we you it is of to and I old road night ale storm coin ship key door fire rain never".split()  # noqa: SIM905
QUIPS, SPEECHES = (3, 8), (20, 60)
MANNERS = ["alone", "naming", "player", "asking"]


def simulate(cast, manner, words, turns):
    """Who replies. "naming" always addresses the last speaker; "asking" always questions the player."""
    rng = random.Random(0)
    playing = manner in ("player", "asking")
    talk, order = [], []
    while len(order) < turns:
        if playing:
            talk.append(Said(PLAYER, "I see, go on."))
        choice = choose(cast, talk[-200:], PLAYER)
        while choice:
            text = " ".join(rng.choices(WORDS, k=rng.randint(*words))) + rng.choice("..?")
            if manner == "naming" and talk:
                text = f"{talk[-1].speaker}, {text}"
            talk.append(Said(choice.name, f"{text} Do you?" if manner == "asking" else text))
            order.append(choice.name)
            choice = follow_up(cast, talk[-200:], PLAYER) if playing else None
    return order


def longest_silence(order, name):
    return max(len(list(turns)) for spoke, turns in groupby(order, name.__eq__) if not spoke)


@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize("size", range(2, 13))
def test_long_replies_go_round_the_group(size, manner):
    names = NAMES[:size]
    order = simulate([Member(name) for name in names], manner, SPEECHES, 240)
    assert set(order[: max(12, 3 * size)]) == set(names)
    for name in names:
        assert longest_silence(order, name) <= max(11, 5 * size)
        assert order.count(name) >= 0.7 * len(order) / size


@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize("size", range(2, 13))
def test_nobody_is_starved_among_quips(size, manner):
    names = NAMES[:size]
    order = simulate([Member(name) for name in names], manner, QUIPS, 240)
    assert set(order[: 5 * size]) == set(names)
    for name in names:
        assert longest_silence(order, name) <= 8 * size
        assert order.count(name) >= 0.4 * len(order) / size
    if size > 2 and manner != "asking":
        assert all(len(set(order[i : i + 13])) > 2 for i in range(len(order) - 13))


@pytest.mark.parametrize("words", [QUIPS, SPEECHES])
@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize("size", [3, 6, 12])
def test_shares_follow_talkativeness(size, manner, words):
    cast = [Member(name, talkativeness=(0.2, 0.5, 0.8)[i % 3]) for i, name in enumerate(NAMES[:size])]
    turns = Counter(simulate(cast, manner, words, 300))
    shy, plain, chatty = (sum(turns[member.name] for member in cast[i::3]) for i in range(3))
    assert max(shy, plain) < chatty
    if words == SPEECHES or manner in ("alone", "player"):  # quips that call for an answer blur the order
        assert 0 < shy < plain
    if words == SPEECHES:
        for member in cast:
            assert turns[member.name] / turns.total() == pytest.approx(
                member.talkativeness * 2 / size, rel=0.4
            )


def speeches(names):
    return [Said(name, f"Speech {i}. " + "The rain goes on and on. " * 6) for i, name in enumerate(names)]


def test_a_debt_weighs_among_speeches_and_passes_but_not_among_quips():
    cast, pair = [MARA, OSRIC, TILLY], [M, G] * 3
    assert choose(cast, [Said(name, "So it goes.") for name in pair], PLAYER).name == M
    assert choose(cast, speeches(pair), PLAYER) == Choice(T, "has been quiet")
    assert choose(cast, [Said(name, "") for name in pair], PLAYER).name == T


def test_no_debt_outweighs_the_players_address():
    talk = [*speeches([M, G] * 30), Said(PLAYER, "Osric, go on.")]
    assert choose(INN, talk, PLAYER) == Choice(G, "was spoken to")


def test_among_speeches_the_players_answer_goes_to_the_asker():
    talk = [*speeches([M, G, T] * 3), Said(M, "Where are you from?"), Said(PLAYER, "The north.")]
    assert choose([MARA, OSRIC, TILLY], talk, PLAYER).name == M


def test_a_nickname_tips_the_choice():
    talk = [Said(G, "Evening."), Said(M, "Sit down."), Said(PLAYER, "Nice hat, Tils.")]
    assert choose([MARA, OSRIC, TILLY], talk, PLAYER) == Choice(T, "was mentioned")


def test_a_newcomer_to_a_long_talk_is_heard():
    rng = random.Random(0)
    cast = [Member(name) for name in NAMES[:3]]
    talk = [Said(NAMES[i % 2], f"w{rng.randrange(999)} " + "x" * rng.randrange(30)) for i in range(200)]
    assert choose(cast, talk, PLAYER) == Choice("Tilly", "has been quiet")


def test_benchmark_builds_cases_as_defined(tmp_path):
    rows = ["1,Cy,a", "1,Cy,b", "1,All,c", "1,Bo,d", "1,Al and Bo,e", "1,Al,f", "3,Al,g", "3,Bo,h", "3,Al,i"]
    (tmp_path / "meld_train.csv").write_text("\n".join(["Dialogue_ID,Speaker,Utterance", *rows]))
    cast = [Member("Al"), Member("Bo"), Member("Cy")]
    assert list(benchmark.cases(tmp_path, "meld", False)) == [(cast, [("Cy", "a b"), ("Bo", "d")], "Al")]
    assert list(benchmark.cases(tmp_path, "meld", True)) == []
