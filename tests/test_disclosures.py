import pytest
from hypothesis import given
from hypothesis import strategies as st

from story.disclosures import disclosures

FACTS = """\
Call me Jo
my sister lives in Leeds
I can't stand olives
I promise I'll be back by spring
I'll bring you the map tomorrow
i'm a nurse
hi im jo
I’m allergic to shellfish.
The name's Corvin.
I'm 34 years old.
I grew up on a farm outside Cork.
I have two cats and a very old dog.
I've always wanted to see the sea.
Spiders terrify me.
I *really* hate olives.
Dr. Okafor is my aunt.
I don't eat pork.
I've been teaching for ten years.
My favourite colour is green!
Me llamo Lucía.
No soporto las aceitunas.
Je suis infirmière.
Ma sœur habite à Lyon.
Ich habe Angst vor Spinnen.
Meine Schwester wohnt in Köln.
Eu moro no Porto.
Mi chiamo Luca.
Ik woon in Utrecht.
Меня зовут Оля.
У меня аллергия на орехи.
我对花生过敏。
我姐姐住在上海。
猫を飼っています。
田中と申します。
제 이름은 민수예요.
저는 간호사입니다.
اسمي ليلى.
मेरा नाम रवि है।""".splitlines()

PASSING = """\
I see
I think so
I'm not sure
I open the door
my god
Oh my god, look at that!
I'm a bit tired.
I'm Sorry
I have no idea.
I have a question.
I love it!
I like that idea.
I'd like a drink.
I'll have the stew.
Thank you, my friend.
Do you know my sister?
do you know my sister
Have you met my sister, Ann?
If I was a king, things would change.
*I hug my sister*
*I hug my sister. I love olives.
You hate olives.
¿Conoces a mi hermana?
Je suis désolé.
Ich habe eine Frage.
Я не знаю.
你喜欢我的猫吗
猫が好きですか。
알겠어요.""".splitlines()


@pytest.mark.parametrize("sentence", FACTS)
def test_a_fact_is_kept_word_for_word(sentence):
    assert disclosures(sentence) == [sentence]


@pytest.mark.parametrize("line", [*PASSING, "", " \n "])
def test_questions_actions_and_passing_remarks_are_not(line):
    assert disclosures(line) == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("*I pat my horse* Evening. I'm Jo. Any rooms? I hate rain!", ["I'm Jo.", "I hate rain!"]),
        ("I'm a nurse *smiles*", ["I'm a nurse"]),
        ('"I live in Leeds." I sit down.', ['"I live in Leeds."']),
        ("Hello, I'm Jo, who are you?", ["Hello, I'm Jo"]),
        ("你好。我叫小明。你呢？", ["我叫小明。"]),
        ("Call me Jo. Call me Jo.", ["Call me Jo."]),
    ],
)
def test_only_the_telling_sentences_of_a_line_are_kept(line, expected):
    assert disclosures(line) == expected


def test_at_most_five_sentences():
    sentences = [f"I own {count} goats." for count in range(9)]
    assert disclosures(" ".join(sentences)) == sentences[:5]


@pytest.mark.parametrize("lead", [0, 5, 100])
def test_a_long_sentence_is_cut_to_the_words_around_the_fact(lead):
    line = "well " * lead + "my sister lives in Leeds" + " and so on" * 100
    [kept] = disclosures(line)
    assert "my sister lives in Leeds" in kept
    assert len(kept) <= 300
    assert f"{kept} " in line


@given(
    st.lists(st.sampled_from([*FACTS, *PASSING, "*", " ", ", ", "\n", "x" * 290]) | st.text()).map("".join)
)
def test_any_line_gives_a_few_short_quotations(line):
    found = disclosures(line)
    assert len(found) <= 5
    assert all(0 < len(sentence) <= 300 and sentence in line for sentence in found)
