"""Which sentences a question brings to mind, with the real encoders, and how they reach the reply."""

import re
from unittest.mock import patch

import pytest

import greenroom
from engines.encoders import Encoder
from settings.character import Character
from story.evidence import bearing_on, study
from story.line import Line
from tests.conftest import event
from tests.server import Reply

MARA = Character(
    name="Mara",
    personality="Warm and stubborn. Wasps make her scream. She drinks only cider.",
    background="She was born in Oporto. Her brother Tom is a judge. She keeps a parrot.",
    secret="She put out the light.",
)
TOLD = ['Jo said "I left my umbrella at the chapel."', "The ferry leaves at noon."]


@pytest.mark.parametrize(
    ("question", "found"),
    [
        ("Mara, what are you afraid of?", "Wasps make her scream."),
        ("Do you have any pets?", "She keeps a parrot."),
        ("Where did I leave my umbrella?", TOLD[0]),
        ("When does the ferry go?", TOLD[1]),
        ("Shall we go on?", None),
        ("Who put out the light?", None),
        ("Why is the light not burning?", None),
    ],
)
def test_a_question_finds_its_answer_by_meaning_or_nothing_and_never_the_secret(question, found):
    study([MARA])
    line = Line("Jo", question, "player", frozenset({"Mara"}))
    evidence = bearing_on(line, MARA, TOLD)
    assert next(iter(evidence.facts), None) == found
    assert MARA.secret not in evidence.facts and evidence.touchy == ("light" in question)


def test_a_weak_match_counts_only_for_a_question_about_the_characters_life():
    study([MARA])

    def facts(question):
        return bearing_on(Line("Jo", question, "player", frozenset({"Mara"})), MARA, []).facts

    assert "She drinks only cider." in facts("What is your favourite tipple?")
    assert not any(map(facts, ["What should we do now?", "Can I trust you?", "Why did you say that?"]))
    assert not any(
        map(facts, ["What did I dig up?", "Where should I sleep?", "What is my favourite tipple?"])
    )


REAL_ENCODERS = {"load": Encoder.load, "at_hand": Encoder.at_hand}  # which `server` takes away
SCARRED = {
    "name": "Mara",
    "personality": "Kind.",
    "background": "She bakes. She rows. She sings. A knife gave her a scar.",
    "secret": "She put out the light.",
}


def ask_about_the_scar(start, server, thought):
    server.answer = lambda seen: thought if seen.node == "rational" else "Hm."
    with patch.multiple(Encoder, **REAL_ENCODERS):
        study([Character(**SCARRED)])
        chat = start(mind="full", cast=[SCARRED])
        chat.send("How did you get that scar?")
        chat.send("/turn Mara")
    return chat, server.of("finalize")[-1].body["messages"]


def test_an_answer_from_the_card_becomes_the_models_own_turn_and_is_never_shared(start, either_server):
    chat, messages = ask_about_the_scar(start, either_server, "I can say that a knife gave me this scar.")
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "user"]
    assert messages[2]["content"] == "A knife gave me this scar."
    assert 'Begin "A knife gave me this scar", and go on' in messages[3]["content"]
    assert event(chat, "/inspect", "inspect").calls[-1]["prompt"] == messages
    assert b"knife" not in greenroom.export(chat.id, format="provenance").content


def test_what_the_player_did_is_restated_to_them_and_not_as_the_characters_own_doing(start, server):
    with patch.multiple(Encoder, **REAL_ENCODERS):
        study([Character(**SCARRED)])
        chat = start(mind="full", cast=[SCARRED])
        chat.send("I left my umbrella at the chapel.")
        chat.send("Where did I leave my umbrella?")
        chat.send("/turn Mara")
    assert server.of("rational")[-1].prompt.endswith('Begin "I can say that you".')


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("Where were you born?", " I"),
        ("What does your brother Tom do?", " my"),
        ("Do wasps make you scream?", ""),
    ],
)
def test_a_restatement_opens_with_the_pronoun_that_fits_its_sentence(start, server, question, opening):
    with patch.multiple(Encoder, **REAL_ENCODERS):
        study([MARA])
        chat = start(mind="full", cast=[MARA.model_dump(exclude_defaults=True)])
        chat.send(question)
        chat.send("/turn Mara")
    assert server.of("rational")[-1].prompt.endswith(f'Begin "I can say that{opening}".')


@pytest.mark.parametrize(
    "thought",
    [
        "I can say that a shark bit me.",
        "I would rather not say.",
        "I can say that a knife slipped as I put out the light.",
    ],
)
def test_an_answer_that_is_invented_declined_or_secret_is_not_put_in_the_models_mouth(start, server, thought):
    _, messages = ask_about_the_scar(start, server, thought)
    assert [message["role"] for message in messages] == ["system", "user"]
    assert "shark" not in messages[1]["content"] and "slipped" not in messages[1]["content"]


def test_a_reply_that_reads_out_a_private_row_of_its_prompt_ends_there(start, server):
    """Ties the headings that end a reply to those that the prompt files write."""
    chat, messages = ask_about_the_scar(start, server, "Gulls wheel.")
    rows = [row for row in messages[1]["content"].splitlines() if re.search("Kind|knife|put out|Gulls", row)]
    assert len(rows) == 5
    for row in rows:
        server.replies.append(Reply([f"Well.\n{row}"]))
        with patch.multiple(Encoder, **REAL_ENCODERS):
            assert chat.send("/retry")[0].text == "Well."


def ask_of_two_likely_answers(start, server, thought):
    """A card this short is searched by its words, which leave two sentences level."""
    server.owner = "llamacpp"
    server.answer = lambda seen: thought if seen.node == "rational" else "Hm."
    card = {"name": "Mara", "background": "A knife gave her a scar. Her scar itches in winter."}
    chat = start(mind="full", cast=[card | {"secret": "She sank the ferry."}])
    chat.send("Why the scar?")
    chat.send("/turn Mara")
    return server.of("finalize")[-1].body["messages"]


def test_the_thought_is_drawn_to_the_likely_answers_and_a_reply_without_one_to_nothing(start, server):
    ask_of_two_likely_answers(start, server, "Hm.")
    favoured = {seen.node: seen.body.get("logit_bias") for seen in server.seen}
    pieces = {server.pieces[int(token)] for token in favoured.pop("rational")}
    assert pieces == {" knif", " gave", " itch", " wint"} and not any(favoured.values())


def test_the_reply_is_drawn_to_the_words_of_an_answer_that_was_checked(start, server):
    ask_of_two_likely_answers(start, server, "I can say that a knife left the scar.")
    favoured = server.of("finalize")[-1].body["logit_bias"]
    assert {server.pieces[int(token)] for token in favoured} == {" knif", " left"}


def test_a_server_that_hides_its_tokenizer_still_answers(start, server):
    server.pieces = None
    assert ask_of_two_likely_answers(start, server, "I can say that a knife did it.")[2]["content"]
    assert "logit_bias" not in server.of("rational")[-1].body


@pytest.mark.parametrize(
    ("thought", "said"),
    [
        ("a knife did it, and it itches in winter.", ["A knife did it"]),
        ("it itches in winter, and a knife did it.", ["It itches in winter, and a knife did it."]),
        ("I was young, and a knife slipped.", ["I was young, and a knife slipped."]),
        ("a knife did it, long ago, in St. Ives.", ["A knife did it, long ago, in St. Ives."]),
        ("Mara met a knife.", []),
    ],
)
def test_an_answer_ends_before_another_fact_and_is_in_the_first_person(start, server, thought, said):
    messages = ask_of_two_likely_answers(start, server, f"I can say that {thought}")
    assert [message["content"] for message in messages if message["role"] == "assistant"] == said
    assert "Mara met" not in str(messages)
