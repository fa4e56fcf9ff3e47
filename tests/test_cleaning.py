import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nodes.cleaning import Rules, clean
from settings.character import Face

PEOPLE = (
    Face(name="Mara"),
    Face(name="Captain Osric", role="customs officer", aliases=("Oz",)),
    Face(name="李明"),
    Face(name="Jo"),
)


def rules(style="roleplay", words=100):
    return Rules("Mara", PEOPLE, style, words, 3 * words)


def streamed(chunks, rules):
    """Every text that would have been shown, and the final result."""
    raw, shown = "", []
    for chunk in chunks:
        raw += chunk
        shown.append((cleaned := clean(raw, rules, final=False)).text)
        if cleaned.ended:
            break
    return shown, clean(raw, rules, final=True)


CASES = [
    ("Mara: Hello.", "Hello."),
    ("**Mara:** Hello.", "Hello."),
    ("**Mara**: *waves* Hello.", "*waves* Hello."),
    ("Mara:*waves*", "*waves*"),
    ("MARA (smiling): Mara: Hello.", "Hello."),
    ("Hello.\nMara: Again.", "Hello.\nAgain."),
    ("Hello.\nOsric: Hi.", "Hello."),
    ("Hello.\r\n\r\n**Captain Osric:** Hi.", "Hello."),
    ("Hello.\n[Oz]: Hi.", "Hello."),
    ("Hello.\nJo:", "Hello."),
    ("Hello. Jo: Hi.", "Hello."),
    ("Hello.\nNarrator: Night falls.", "Hello."),
    ("你好。李明：再见", "你好。"),
    ("<think>Osric: no</think>\nHello.", "Hello."),
    ("Hello.<think>never closed", "Hello."),
    ("Hello. <SKIP>", "Hello."),
    ("Hello.\nCustoms officer: Hi.", "Hello."),
    ("Hello.\n> You: Hi.", "Hello."),
    ("Hello.\nPersonality: Warm.", "Hello."),
    ("Hello.\nSecret, which you guard: She put out the light.", "Hello."),
    ("Hello. Unspoken: You want to run.", "Hello."),
    ("Hello. *bends and whispers to Oz* The key.", "Hello. *bends and whispers to Oz*"),
    ("Hello. (whispers to Osric) The key.", "Hello."),
]
UNTOUCHED = [
    "Note: 3 < 4, and <b> is a tag.",
    "Listen, Osric: the tide is out.",
    "One thing. Osric: where were you?",
    "Mara is my name.\nOsric knows it <3",
    "Joan: that was her name. I think",
    "Osric :) come here",
    "Like so:\n```yaml\nUser: root\nJo: admin\n```\n- Osric: tests",
    "The log:\n```\n(whispers to Oz) Run.\n```\nOdd.",
    "I said <thin",
    "Put `[skip]` or `<think>` in the title.",
    'It sends `<think>a plan</think>`, so test with "<think></think>" too.',
    "(whispers) So cold. *whispers to herself* So cold.",
]


@pytest.mark.parametrize(("raw", "expected"), CASES + [(text, text) for text in UNTOUCHED])
def test_whole_or_letter_by_letter(raw, expected):
    assert clean(raw, rules(), final=True).text == expected
    shown, result = streamed(raw, rules())
    assert result.text == expected and all(expected.startswith(text) for text in shown)


def test_unopened_reasoning_that_mentions_the_tag_is_dropped():
    assert clean("They ask about `<think>` tags.</think>Hello.", rules(), final=True).text == "Hello."


@pytest.mark.parametrize("raw", ["<SKIP>", " <skip>\n", "Mara: <SKIP>", "**<SKIP>**", "SKIP", "<SKIP> bye"])
def test_a_pass_is_never_shown(raw):
    shown, result = streamed(raw, rules("banter"))
    assert result.skipped and not any([*shown, result.text])


@pytest.mark.parametrize(
    "raw",
    [
        "(whispers to Oz) Run.",
        "Whispers to Oz: Run.",
        "*(whispers to @Osric)* Run.",
        "Mara (whispering, to the officer): Run.",
        "**Mara (whispers to Oz)**: Run.",
    ],
)
def test_a_whisper_names_its_listener(raw):
    shown, result = streamed(raw, rules())
    assert (result.text, result.whisper_to) == ("Run.", "Captain Osric")
    assert all("Run.".startswith(text) for text in shown)


@pytest.mark.parametrize(("to", "listener"), [("Osric", "Captain Osric"), ("the cat", "Jo")])
def test_an_acted_whisper_counts_and_one_to_nobody_known_reaches_only_the_player(to, listener):
    raw = f"*leans over and whispers to {to}* Run."
    _, result = streamed(raw, rules())
    assert (result.text, result.whisper_to) == (raw, listener)


def test_in_a_panel_only_whole_names_are_labels():
    raw = "Flow:\nUser: clicks\nCaptain: waits"
    assert streamed(f"{raw}\nCaptain Osric: No.", rules("panel"))[1].text == raw


def test_banter_has_three_bubbles_and_no_markdown():
    _, result = streamed("# **wow** 🪿\n\n- 2*3 is `six`\n*really*\nfourth", rules("banter"))
    assert (result.text, result.ended) == ("wow 🪿\n2*3 is six\nreally", True)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("One two three. Ask Dr. Who about five six seven eight nine.", "One two three."),
        ("one two three four five six seven eight nine ten", "one two three four five six seven eight nine…"),
        ("*She sits. She stands up and then she sits down again.*", "*She sits.*"),
        ("你好吗。" * 10, "你好吗。" * 4),
    ],
)
def test_the_word_limit_ends_a_reply_at_a_sentence(raw, expected):
    assert streamed(raw, Rules("Mara", PEOPLE, "roleplay", 10, 100))[1].text == expected


PIECES = [
    "Mara",
    "Osric",
    "Jo",
    "李明",
    ":",
    ": ",
    "**",
    "*",
    "\n",
    " ",
    ". ",
    "。",
    "<",
    "<think>x</think>",
    "<think>",
]
PIECES += ["<SKIP>", "word ", "Hi", "(", ")", "(whispers to Oz)", "```", "- ", "#"]


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25),
    st.sampled_from(["roleplay", "banter", "panel"]),
    st.data(),
)
def test_the_split_into_chunks_changes_nothing(pieces, style, data):
    raw = "".join(pieces)
    cuts = sorted(data.draw(st.sets(st.integers(0, len(raw)))))
    shown, result = streamed(
        [raw[a:b] for a, b in zip([0, *cuts], [*cuts, len(raw)], strict=True)], rules(style)
    )
    assert result == clean(raw, rules(style), final=True)
    assert all(result.text.startswith(text) for text in shown)
    assert "<SKIP>" not in result.text
    assert result.text.count("<think>") <= raw.count("`<think>")  # in code, it is only being talked about
