"""Which sentences a question brings to mind, with the real encoders, and how they reach the reply."""

import re
from unittest.mock import patch

import pytest

import greenroom
from engines.encoders import Bert, Encoder
from settings.character import Character
from story.evidence import Evidence, bearing_on, study
from story.line import Line
from tests.conftest import event, eventually
from tests.server import GOES_ON, Reply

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


def test_a_draft_that_no_server_may_see_is_still_looked_up_ahead(start, server, home):
    (home / "settings.toml").write_text(f'[servers.paid]\nurl = "{server.url}/v1"\nthink_ahead = false')
    question, cache = "Was it a dog that gave you the scar?", Bert.score.cache_info
    with patch.multiple(Encoder, **REAL_ENCODERS):
        study([Character(**SCARRED)])
        chat = start(order="natural", cast=[SCARRED | {"model": "paid:mock"}])
        Bert.score.cache_clear()
        chat.typing(question)
        eventually(lambda: cache().currsize == 6)  # the card's sentences
        assert not server.seen
        chat.send(question)
    assert (cache().misses, cache().hits) == (6, 6) and "True of you: A knife" in server.seen[-1].prompt


ANSWER = "A knife gave me this scar."


def test_an_answer_from_the_card_opens_the_reply_and_its_prompt_is_never_shared(start, either_server):
    either_server.owner, either_server.template = "llamacpp", GOES_ON
    chat, messages = ask_about_the_scar(start, either_server, "I can say that a knife gave me this scar.")
    assert messages[2:] == [{"role": "assistant", "content": ANSWER}]
    assert chat.history[-1].text == f"{ANSWER} Hm."
    assert event(chat, "/inspect", "inspect").calls[-1]["prompt"] == messages
    shared = greenroom.export(chat.id, format="provenance").content
    assert b"knife" not in shared.replace(f"{ANSWER} Hm.".encode(), b"")  # only the spoken line has it


@pytest.mark.parametrize(
    ("chunks", "rest"),
    [
        ([" It", " aches."], " It aches."),
        (["It aches."], " It aches."),
        (["A knife", " gave me this scar.", " It aches."], " It aches."),
        (["A knife", " is no toy."], " A knife is no toy."),
        ([], ""),
    ],
)
def test_an_opening_is_said_once_whether_the_model_goes_on_or_starts_afresh(start, server, chunks, rest):
    server.owner = "llamacpp"
    chat, _ = ask_about_the_scar(start, server, f"I can say that {ANSWER}")
    server.replies.append(Reply(chunks, delay=0.03))
    with patch.multiple(Encoder, **REAL_ENCODERS):
        events = list(chat.stream("/retry"))
    shown = [e.text for e in events if e.event == "token"]
    assert shown[0] == ANSWER and "".join(shown) == chat.history[-1].text == ANSWER + rest


def test_an_answer_that_ran_out_of_budget_is_finished_by_the_reply(start, server):
    server.owner = "llamacpp"
    server.replies.append(Reply([", long ago."]))
    chat, _ = ask_about_the_scar(start, server, Reply(["I can say that a knife cut wh"], finish="length"))
    assert chat.history[-1].text == "A knife cut, long ago."


def test_an_opening_that_the_server_fails_to_go_on_from_is_incomplete(start, server):
    server.owner = "llamacpp"
    chat, _ = ask_about_the_scar(start, server, f"I can say that {ANSWER}")
    server.replies.append(Reply(status=500, error="Out of memory"))
    with patch.multiple(Encoder, **REAL_ENCODERS):
        assert "Out of memory" in event(chat, "/retry", "error").message
    assert (chat.history[-1].text, chat.history[-1].status) == (ANSWER, "incomplete")


@pytest.mark.parametrize(("owner", "reasoning"), [("openai", ""), ("llamacpp", "Let me see.")])
def test_a_server_or_a_model_that_cannot_go_on_is_only_asked_to_begin_so(start, server, owner, reasoning):
    server.owner = owner
    thought = Reply([f"I can say that {ANSWER}"], reasoning=reasoning)
    chat, messages = ask_about_the_scar(start, server, thought)
    assert f'Begin "{ANSWER}"' in messages[-1]["content"] and chat.history[-1].text == "Hm."


@pytest.mark.parametrize("question", ["Where did I leave my umbrella?", "What did I forget?"])
def test_what_the_player_did_is_told_to_them_and_not_as_the_characters_own_doing(start, server, question):
    with patch.multiple(Encoder, **REAL_ENCODERS):
        study([Character(**SCARRED)])
        chat = start(mind="full", cast=[SCARRED])
        chat.send("I left my umbrella at the chapel.")
        chat.send(question)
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
    server.owner = "llamacpp"
    _, messages = ask_about_the_scar(start, server, thought)
    assert [message["role"] for message in messages] == ["system", "user"]
    assert "shark" not in messages[1]["content"] and "slipped" not in messages[1]["content"]


@pytest.mark.parametrize(
    ("thought", "drawn"), [("I can say that a shark bit me.", True), ("I won't say.", False)]
)
def test_a_reply_is_drawn_to_the_card_after_an_invention_but_not_after_a_refusal(
    start, server, thought, drawn
):
    server.owner = "llamacpp"
    ask_about_the_scar(start, server, thought)
    favoured = server.of("finalize")[-1].body.get("logit_bias", ())
    assert (" knif" in {server.pieces[int(token)] for token in favoured}) == drawn


@pytest.mark.parametrize(
    ("thought", "opens"), [("I keep a parrot.", False), ("I limp because my parrot bit me.", True)]
)
def test_a_doubtful_sentence_is_not_favoured_and_opens_a_reply_only_if_it_is_made_an_answer(
    start, server, thought, opens
):
    server.owner = "llamacpp"
    server.answer = lambda seen: f"I can say that {thought}" if seen.node == "rational" else "Hm."
    chat = start(mind="full", cast=[MARA.model_dump(exclude_defaults=True)])
    with patch("nodes.brief.bearing_on", return_value=Evidence(["She keeps a parrot."])):
        chat.send("Why do you limp?")
        assert chat.send("/turn Mara")[0].text == (f"{thought} Hm." if opens else "Hm.")
    assert "logit_bias" not in server.of("rational")[-1].body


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


def test_the_thought_is_drawn_to_the_likely_answers_and_the_reply_to_nothing(start, server):
    ask_of_two_likely_answers(start, server, "Hm.")
    favoured = {seen.node: seen.body.get("logit_bias") for seen in server.seen}
    pieces = {server.pieces[int(token)] for token in favoured.pop("rational")}
    assert pieces == {" knif", " gave", " itch", " wint"} and not any(favoured.values())


def test_a_server_that_hides_its_tokenizer_still_answers(start, server):
    server.pieces = None
    assert ask_of_two_likely_answers(start, server, "I can say that a knife did it.")[2]["content"]
    assert "logit_bias" not in server.of("rational")[-1].body


@pytest.mark.parametrize(
    ("thought", "said"),
    [
        ("a knife did it, and it itches in winter.", ["A knife did it."]),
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


def test_only_a_sentence_that_stands_above_the_rest_of_the_card_is_a_clear_match():
    study([MARA])

    def evidence(question):
        return bearing_on(Line("Jo", question, "player", frozenset({"Mara"})), MARA, [])

    assert evidence("Do you have any pets?").clear == ["She keeps a parrot."]
    unanswered = evidence("How many times have you been married?")
    assert len(unanswered.clear) < len(unanswered.facts)
