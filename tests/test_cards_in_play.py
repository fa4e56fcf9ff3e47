import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import greenroom
from settings.library import Library
from story.macros import MAX_GROWTH, Macros
from tests.conftest import script
from tests.exchange import as_bytes, card

NAMES = {"char": "Ada, PA", "bot": "Ada, PA", "user": r"\1 {{char}}"}


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("{{CHAR}} <bot> <Char> {{ char }}", "Ada, PA Ada, PA Ada, PA Ada, PA"),
        ("{{user}}<USER>", r"\1 {{char}}\1 {{char}}"),
        ("{{original}} <START> {{time}} <b> {{roll:0}} {{ }} }} {{", None),
        ("{{{char}}} {{odd:{{char}}}}", "{Ada, PA} {{odd:Ada, PA}}"),
        ("a{{// {{char}} }}{{comment: x}}{{hidden_key:y}}{{noop}}b", "ab"),
        ("{{random:{{char}}}} {{pick::a,b}} {{random:a\\,b}}", "Ada, PA a,b a,b"),
        ("{{roll:1}} {{roll:d1}} {{roll 3d1+2}} {{reverse:abc}}", "1 1 5 cba"),
        ("a\n{{trim}}\nb{{newline}}c", "ab\nc"),
    ],
)
def test_macros(text, expanded):
    assert Macros(NAMES).expand(text) == (expanded or text)


def test_chance_is_the_same_within_a_chat_and_differs_between_chats():
    draws = [Macros({}, str(seed)).expand("{{random:a,b,c}}") for seed in [*range(30), *range(30)]]
    assert set(draws) == set("abc") and draws[:30] == draws[30:]


PIECES = [
    "{{",
    "}}",
    "{",
    "}",
    "char",
    "<user>",
    "random:",
    "roll:",
    "reverse:",
    "::",
    ",",
    "9" * 30,
    "d",
    "//",
    "٣",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join))
@example("{{reverse:" * 5000 + "{{char}}" * 5000 + "}}" * 5000)
def test_any_text_expands_within_bounds(text):
    assert len(Macros({"char": "x" * 1000}).expand(text)) <= len(text) + MAX_GROWTH


@given(st.text().filter(lambda text: "{{" not in text and "<" not in text))
def test_text_without_macros_is_left_alone(text):
    assert Macros(NAMES).expand(text) == text


def test_two_imported_cards_greet_and_each_is_prompted_with_its_own_card(server, tmp_path):
    book = {"entries": [{"keys": ["fog"], "content": "{{char}} fears fog."}]}
    ada = card(
        spec=3,
        nickname="Addie",
        alternate_greetings=["Evening."],
        scenario="{{user}} is late.",
        mes_example="{{char}}: Chocks away.",
        system_prompt="Be {{char}}. {{original}}",
        post_history_instructions="Whistle.",
        creator_notes="Made on a Sunday.",
        character_book=book,
        extensions={"depth_prompt": {"prompt": "{{char}} limps.", "depth": 4}},
    )
    bo = card("Bo", 3, first_mes="Aye.", group_only_greetings=["Ahoy, {{group}}."])
    for name, content in (("a", ada), ("b", bo)):
        (tmp_path / name).write_bytes(as_bytes(content))
    greenroom.import_files(tmp_path / "a", tmp_path / "b")
    assert script(greenroom.Chat("bo")) == [("Bo", "Aye.")]

    chat = greenroom.Chat("ada+bo", order="list", mind="quick")
    assert script(chat) == [("Ada", "Hello, Player."), ("Bo", "Ahoy, Ada, Bo.")]
    chat.send(f"/take #{chat.history[0].id + 1}")
    chat.send("/take")
    assert script(chat) == [("Ada", "Evening."), ("Bo", "Aye.")]
    chat.send("What fog!")
    to_ada, to_bo = (seen.prompt for seen in server.seen)
    own = [
        "Addie flies",
        "Addie fears fog.",
        "Addie limps.",
        "Player is late.",
        "Chocks away.",
        "Be Addie.",
        "Whistle.",
    ]
    assert [text for text in own if text not in to_ada or text in to_bo] == []
    assert "Bo flies" in to_bo and "Sunday" not in to_ada and "{{" not in to_ada + to_bo


def test_a_public_text_cannot_draw_on_a_card(start, server):
    cast = [{"name": "Ada", "background": "Spy.", "appearance": "{{char}}{{description}}"}, {"name": "Bo"}]
    start(cast=cast, premise="{{description}}").send("/turn Bo")
    assert "Spy" not in server.seen[0].prompt


def test_a_newcomer_greets_only_before_the_talk_begins_and_a_persona_renames_the_player(start, server, home):
    library = Library(home)
    for name in ("Bo", "Cy"):
        library.characters.save(
            {"name": name, "greetings": ["Hi, {{user}}."], "background": "Owes {{user}}."}
        )
    library.players.save({"name": "Kit"})
    chat = start()
    for command in ("/add Bo", "Hello.", "/add Cy", "/persona kit", "/turn Cy"):
        chat.send(command)
    assert script(chat)[:-1] == [("Bo", "Hi, Player."), ("Player", "Hello.")]
    assert "Owes Kit." in server.seen[0].prompt
