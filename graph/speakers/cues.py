"""The words and punctuation around a name that tell speaking to someone from speaking about them.

All patterns read folded text, with names masked. Those made by `_before` are matched backwards from the name.
"""

import regex

from .names import TITLES
from .text import UNSPACED


def _before(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.REVERSE)


MASK = "\ue000"  # stands for each letter of a name

_GREETING = (
    "hey|hi|hello|hiya|yo|oi|morning|evening|afternoon|night|goodnight|greetings|welcome|bye|goodbye|"
    "hola|oye|salut|bonjour|hallo|ciao|ola|привет|эй|здравствуи|здравствуите|مرحبا"
)
_THANKS = "thanks|thank you|sorry|agreed|good point|gracias|merci|danke|спасибо"
_FILLER = (
    rf"{_GREETING}|{_THANKS}|{TITLES}|oh|ah|uh|um|so|and|but|ok|okay|well|now|yes|yeah|no|please|listen|look|"
    "good|dear|my dear|come on|go on|alright|captain|doctor|professor|uncle|aunt|а|ну|и"
)
_ASKING = (
    "what|what's|whats|why|how|how's|where|when|who|which|please|pls|any|tell|give|come|help|show|explain|"
    r"stop|wait|listen|look|go|get|take|bring|let's|(?:do|did|don't|can|could|would|will|are|were|have|"
    r"should) (?:you|u|we|i)|(?:is|was) (?:it|that|this|there)(?=[^.!?]*\?)|"
    rf"(?:is|was|did|does|has|can|will|would|should) {MASK}+ \w+|"
    "que|como|tu|vous|du|ты|вы|что|как|где|почему|скажи|расскажи|ما|ماذا|هل|كيف"
)
_HONORIFIC = (
    r"-(?:san|chan|kun|sama|sensei|senpai|ji)| ji| जी| ?(?:さん|ちゃん|くん|君|さま|様|殿|先生|先輩|"
    "小姐|女士|老师|老師|同学|大人|哥|姐|啊|呀|선생님|씨|님|야|아|ครับ|คะ|ค่ะ|จ๋า)"
)
_STOP = r"[,.!?:;—\n*\"()\[\]~¿¡\p{Extended_Pictographic}]"
_GESTURE = "turn|look|glance|nod|smile|grin|wave|wink|lean|gesture|whisper|say|speak|call|shout|walk"

OPENS = _before(rf"(?:^|{_STOP}) *(?:(?:{_FILLER})\.? +){{0,3}}(?:คุณ|พี่|น้อง|请问|ねえ|あの)?")
CALLS = _before(r"(?<![a-z\d])@|\bيا ?")
CLOSES = regex.compile(rf"(?:{_HONORIFIC})?(?: *(?:$|{_STOP})|(?<=\p{{Thai}}) )")
ASKS = regex.compile(rf"(?:{_HONORIFIC})? *(?:(?:{_ASKING})\b|[你您请請]|あなた|너|คุณ)")
QUESTION_WORD = regex.compile(r" (?:what|why|how|where|(?:do|can|could|would|are) you)\b")
GOES_ON = regex.compile(r" +(?:you|u|your|i|we|(?:my|old) friend|dear)\b")
GREETS = _before(rf"\b(?:{_GREETING})(?: there)? +")
TRAILS = _before(
    r"(?:\b(?:you|u|(?:you|u) (?:think|say|reckon|agree|mean|doing|ok|okay|sure|there)|please|thanks|"
    r"your turn|right|me|us)|[呢吗嗎吧啊好]|ですか|ますか|思う|こんにちは|ありがとう|ครับ|คะ|ค่ะ) *"
)
# In these languages one asks "What does Misaki think?" to her face.
TOPIC = regex.compile(rf"(?![の的])[{UNSPACED}][^,.!?\n]*(?:\?|か\.|[呢吗嗎]|ไหม|ยังไง|อย่างไร|อะไร)")
FACES = _before(
    rf"(?:(?:\bi |\*)(?:\w+ly )?(?:{_GESTURE})|\b(?:{_GESTURE})(?:s|ing)|\bi turned) "
    r"(?:\w+ ){0,2}(?:to|at|towards?) (?:face )?(?:the )?|"
    r"(?:\b(?:asks|asking|faces|addresses|addressing)|(?:\bi |\*|\bme |\blet's |\bto )(?:ask|address)|"
    r"\bi tell|\bhear from|\bquestion for|\bover to|(?:^|[.!?] )to) (?:the )?"
)
INVITES = _before(r"\bwhat (?:does|do|would) (?:the )?")
OPINION = regex.compile(r" (?:think|say|make of|suggest|reckon)\b")
THANKS = _before(rf"\b(?:{_THANKS}),? ")
POSSESSIVE = regex.compile(r"'s\b")

# Set off by punctuation, and still only talked about.
INTRODUCED = _before(r"\b(?:(?:this is|meet) (?:my|our|the)(?: \w+){1,2}, |(?:named|called) \"|not you,? )")
DESCRIBED = regex.compile(
    r"(?:, (?:the|an?|that|my|our|who|however|i hear|i think)\b[^,.!?]*)?, (?:is|was|has|had|"
    r"said|told|says)\b"
    r"(?![^.!]*\?)|, i mean[.!?]|\?+ [^.!?]*\b(?:he|him|she|her)\b(?![^.!]*\?)"
)
LINK = regex.compile(
    rf"(?:{_HONORIFIC})? *(?:,|,? *(?:and|or|&|y|et|und|и|و|和|と|กับ)|(?=@)) *(?:(?:{TITLES})\.? )?@?"
)
COMMA = regex.compile(rf"(?:{_HONORIFIC})?, *")

BOTH = regex.compile(r"\b(?:you (?:two|both)|(?:both|two|either) of you)\b|二人とも|你们俩")
_ALL = "everyone|everybody|anyone|anybody"
EVERYONE = regex.compile(
    rf"\b(?:(?<!(?:tell|told|give|gave|show) )you (?:all|guys|lot|three|four|people|folks)|y'?all|"
    rf"(?:all|each|any|rest) of you|(?:{_GREETING}|{_THANKS}|does|do|is|can|how's),? (?:{_ALL})|"
    rf"(?:{_GREETING}),? (?:all|guys|folks|friends)|"
    r"a todos|ustedes|vosotros|a tous|vous tous|tout le monde|ihr alle|всем|вы все|ребята|جميعا|يا جماعة)\b|"
    rf"(?:^|[,.!?*\"] ?)(?:(?:so|ok|okay|and|now|alright) )?(?:{_ALL}|guys|folks|friends|team|all)"
    rf"(?: ?(?:$|[,.!?:])| (?:{_ASKING}|introduce|say|share)\b)|"
    "大家|你们|你們|各位|みんな|みなさん|皆さん|여러분|ทุกคน"
)
YOU = regex.compile(r"\b(?:you|your|yours|yourself|tu|te|usted|vous|du|ты|вы|тебя|вас)\b|[你您]|あなた|คุณ")
HELLO = regex.compile(r"\b(?:hey|hi|hello)\b")
LAST_QUESTION = _before(r"(?P<question>[^.!?\n]*)\?[\W_]*(?:\*[^*]*\*)?")
