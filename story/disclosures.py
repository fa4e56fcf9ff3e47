"""Picks out what a player says about themselves, by first-person cues and without a model call."""

from itertools import islice

import regex

MAX_SENTENCES = 5
MAX_CHARACTERS = 300

_KIN = (
    r"(?:step|grand|god|half-)?(?:mother|father|mum|mom|dad|parent|son|daughter|brother|sister|child|kid)s?"
    r"|(?:wife|husband|spouse|partner|fianc[eé]e?|(?:boy|girl)?friend|ex|twin|sibling|children|baby|family"
    r"|aunt|uncle|cousin|niece|nephew|gran|granny|grandma|grandpa|boss|roommate|flatmate|mentor"
    r"|dog|cat|pup|puppy|kitten|pet|horse)s?"
)
_OWN = (
    r"name|nickname|surname|pronouns|age|birthday|favou?rites?|faves?|job|work|career|trade|profession"
    r"|business|shop|store|studio|farm|ship|car|home|hometown|homeland|house|flat|apartment|village|town"
    r"|country|childhood|school|degree|hobby|hobbies|passion|dream|goal|fear|phobia|allergy|secret|faith"
)
# Words that may stand between "I" and its verb.
_ADVERBS = (
    r"(?:(?:\w+ly|also|always|never|still|just|even|often|once|now|already|only|quite|rather|so|very|too"
    r"|much|kinda|kind of|sort of|a bit|a little|pretty|super|do|did|not|don'?t|didn'?t|no longer) ){0,3}"
)
# "I love it" and "I like that idea" answer the last line, and mean nothing without it.
_TOPIC = (
    r"(?= (?!(?:it(?! when)|that|this|these|those|them|your|how|what|the (?:idea|sound|way|look)"
    r"|to (?:say|ask|hear|admit|interrupt|break))\b)\w)"
)
_LATER = (
    r"tomorrow|tonight|someday|one day|forever|always|never|every \w+|when I (?:return|get back)"
    r"|next (?:time|week|month|year|\w{3,6}day|spring|summer|autumn|fall|winter)"
    r"|(?:by|before|at|on|in|until|this) (?:the )?(?:\w{3,6}day|dawn|dusk|noon|midnight|sunrise|sunset"
    r"|nightfall|morning|evening|weekend|spring|summer|autumn|fall|winter)"
    r"|in \w+ (?:day|week|month|year)s?"
)
_YEARS = r"\d\d?|(?:twen|thir|for|fif|six|seven|eigh|nine)(?:ty|teen)(?:-\w+)?"

_AFTER_I = (
    rf"(?:love|like|adore|enjoy|prefer|hate|dislike|loathe|detest|despise|fear|dread|miss)(?:e?d)?{_TOPIC}",
    rf"(?:can'?t|cannot|could never) (?:stand|bear|abide|resist|stomach){_TOPIC}",
    r"(?:can'?t|cannot|can) (?:swim|read|write|eat|drink|have|drive|ride|cook|sing|dance|speak)",
    r"live[ds]?|grew up|c[oa]me from|hail from|moved (?:to|here|from|away)|go by|used to",
    r"works?|worked|stud(?:y|ied)|teach|taught",
    r"own|owe|collect|speak|play(?! along)|practi[sc]e|volunteer(?:ed)?|believe in|suffer from",
    r"(?:run|keep|drive) (?:an?|the)|wear",
    r"(?:don'?t|do not|never|only) (?:eat|drink|smoke|drive|trust)|(?:always|usually) \w+",
    r"was (?:born|raised|named|diagnosed|adopted|an?)|married|divorced|graduated|retired|served|inherited",
    r"adopted|bought|joined|started|quit|won|signed up|learn(?:ed|t) to|turn(?:ed)? \d\d|lost my",
    r"got (?:married|engaged|divorced|fired|hired|promoted|accepted|an? new)",
    r"promised?|swear(?! to god)|swore|vow(?:ed)?|pledge|give you my word|dream of|plan (?:to|on)",
    r"want(?:ed)? to (?:be|become) an?",
)
_AFTER_I_AM = (
    r"an?(?! (?:bit|little|tad|lot|mess)\b)|the(?! (?:one|same)\b) \w+|from|called|named|known as",
    rf"(?:{_YEARS})(?! ?(?:%|percent|min))",
    r"(?:\w+[ -])?(?:allergic|intolerant)|in my \w+ (?:year|term)|in my \w+ties|in (?:college|the army)",
    r"(?:afraid|scared|terrified|frightened|fond) of|into|(?:passionate|crazy) about",
    r"(?:good|bad|terrible|hopeless) (?:at|with)|(?:obsessed|in love) with|keen on|interested in",
    r"married|engaged|divorced|widowed|single|pregnant|retired|unemployed|adopted|gay|bi|trans|non-?binary",
    r"vegan|vegetarian|diabetic|asthmatic|autistic|dyslexic|blind|deaf|colou?r-?blind|\w+phobic|\w+-handed",
    r"studying|learning|training|moving to|living|working (?:as|at|for|in)|planning|saving"
    r"|getting married",
    r"(?-i:\p{Lu}\p{Ll}+)(?<!sorry|fine|okay|ok|not|here|back)",  # a name, a nationality or a faith
)
_AFTER_I_HAVE = (
    r"(?:got )?(?:an?|no|one|two|three|four|five|six|\d+)"
    r"(?! (?:\w+ )?(?:idea|clue|question|feeling|look|point|choice|doubt|time|problem|minute|lot"
    r"|seat)s?\b) \w+",
    rf"(?:got )?(?:{_KIN}|asthma|diabetes|epilepsy|anxiety|adhd|insomnia|allergies|\w+phobia)",
    r"been (?:an?|to|married|(?!think|wonder|wait|mean|look|try)\w+ing)|lived|worked"
    r"|(?<=(?:always|never) )\w+",
    r"(?:had|owned) .{1,40} (?:years|since)",
)
_ENGLISH = (
    rf"I(?:'ve| have)? {_ADVERBS}(?:{'|'.join(_AFTER_I)})",
    rf"I(?:'?m| am) {_ADVERBS}(?:{'|'.join(_AFTER_I_AM)})",
    rf"I(?:'?ve| {_ADVERBS}have) {_ADVERBS}(?:{'|'.join(_AFTER_I_HAVE)})",
    rf"I(?:'ll| will| shall| won'?t|(?:'?m| am) (?:going to|gonna)) (?:.{{0,80}} )?(?:{_LATER})",
    r"I(?:'ll| will| shall) (?:be back|come back|return|repay|(?:bring|pay|protect|marry|write to) you)",
    rf"(?<!oh,? )(?:my|our) (?:[\w']+ ){{0,2}}(?:{_KIN}|{_OWN})(?<!my friends?(?=[,.!]|$))",
    r"my \w+ (?:is|was) (?:called|named)|calls? me(?! (?:that|when|if|later|back|crazy)\b) \w+"
    r"|(?:the )?name'?s \w+",
    r"you have my word|(?:scares?|terrif(?:y|ies)|frightens?) me|when I was (?:an?|little|young|\d+)",
    r"I \w+ .{0,60}(?:(?:year|month|week)s? ago|last (?:week|month|year|\w{3,6}day)|yesterday|for a living)",
    r"(?:all|whole of) my (?:whole )?life",
    r"I \w+ .{0,60}(?:every(?:where| \w+)|to work|on (?:weekend|\w+day)s)",
    r"(?:is|are) my (?!turn|point|guess|fault|pleasure|question)\w+",
    r"we (?:live|own|moved|have (?:an?|two|three))",
    r"(?:makes?|gives?) me (?:sick|ill|dizzy|nervous|anxious|sneeze|hives|nightmares|migraines|the creeps)",
    r"my (?:spare|free) time|^never (?:liked|been|learn(?:ed|t))",
    r"(?:hi|hello|hey)[,!]? I'?m \w+(?=[,.!]|$)",  # a name typed without a capital
)
# Whole words, in scripts with spaces.
_SPACED = (
    # Spanish
    r"me llamo|ll[aá]m[ae]me|(?<=^|[,¡] ?|\b(?:yo|no|y|pero) )soy|vivo en|vengo de|nací|crecí"
    r"|estoy (?:casad|divorciad|jubilad|embarazad)[oa]|estudio"
    r"|trabajo (?:en|como|de)",
    r"tengo (?:una?|dos|tres|\d+|miedo|alergia)|me (?:gustan?|encantan?|dan? miedo)|odio|no soporto|prefiero",
    r"prometo|juro|volveré|mis? (?:nombre|herman[oa]|madre|padre|mamá|papá|hij[oa]|espos[oa]|marido|mujer"
    r"|novi[oa]|abuel[oa]|familia|perr[oa]|gat[oa]|trabajo|cumpleaños|\w+ favorit[oa])s?",
    # French
    r"je m'appelle|appelle[sz]?[- ]moi|appelez[- ]moi|j'habite"
    r"|je (?:vis|viens d[eu']|travaille|déteste|préfère)",
    r"je (?:ne )?suis (?!(?:pas )?(?:désolée?|d'accord|sûre?|là|ici|prête?|fatiguée?|contente?"
    r"|en train)\b)\w+",
    r"j'(?:aime|adore)|je n'aime|je ne supporte|j'ai (?:une?|deux|trois|\d+|peur|horreur|grandi)"
    r"|je reviendrai",
    r"je (?:te |vous )?(?:le )?(?:promets|jure)"
    r"|m(?:on|a|es) (?:nom|prénom|sœur|soeur|frère|mère|père|parent|fils"
    r"|fille|enfant|femme|mari|famille|chien|chat|métier|anniversaire|\w+ préférée?)s?",
    # German
    r"ich (?:hei(?:ß|ss)e|wohne|lebe|komme aus|arbeite|studiere|mag|liebe|hasse|verspreche|schwöre)"
    r"|nennt? mich",
    r"ich bin (?:eine?|aus|in|\d+|allergisch|verheiratet|(?-i:\p{Lu}\w+))"
    r"|ich kann .{1,30} nicht (?:leiden|ausstehen)",
    r"ich habe? (?:eine?n?(?! (?:frage|idee))|zwei|drei|angst)|ich \w+ (?:\w+ )?gerne?"
    r"|mein(?:e[mnr]?)? (?:name|schwester|bruder|mutter|vater|eltern|sohn|tochter|kinder|frau|mann|familie"
    r"|hund|katze|beruf|lieblings\w+)",
    # Portuguese
    r"me chamo|chamo-me|me cham[ae] de|(?<=^|, |\b(?:eu|não|e|mas) )sou|moro (?:em|n[oa])|nasci|cresci",
    r"trabalho (?:como|em|n[oa])|tenho (?:uma?|dois|duas|três|\d+|medo|alergia)|gosto (?:muito )?d[eoa]s?",
    r"adoro|odeio|detesto|prefiro|não suporto|m(?:eu|inha)s? (?:nome|irmão?|mãe|pai|filh[oa]|esposa|marido"
    r"|namorad[oa]|av[óô]|família|cachorro|cão|gat[oa]|aniversário|\w+ favorit[oa])s?",
    # Italian
    r"mi chiamo|chiamami|sono (?:una?|di|nat[oa]|allergic[oa]|sposat[oa]|(?-i:\p{Lu}\w+))"
    r"|(?:vivo|abito) (?:a|in)",
    r"vengo da|lavoro (?:come|in|a)|faccio (?:il|la|l)|ho (?:un[ao]?|due|tre|\d+|paura)|mi piac(?:e|ciono)",
    r"non sopporto|preferisco|prometto|giuro|tornerò"
    r"|mi(?:[oa]|ei?) (?:nome|sorella|fratello|madre|padre|genitori"
    r"|figli[oa]?|moglie|marito|nonn[oa]|famiglia|cane|gatt[oa]|compleanno|\w+ preferit[oa])",
    # Dutch
    r"ik (?:heet|woon|werk|kom uit|hou[d]? van|haat|beloof|ben (?:een|allergisch|bang voor))"
    r"|mijn (?:naam|zus|broer|moeder|vader|vrouw|man|zoon|dochter|hond|kat)",
    # Russian
    r"меня зовут|(?:зови|называй)(?:те)? меня|я (?:из|родом|врач|учитель\w*|студент\w*|медсестра|[—–-] \w+)",
    r"я (?:женат|замужем|\w+(?:ист|ер|ор|ник|ница|лог|ант|ец)(?:ка)?)",
    r"живу|работаю|учусь|я (?:родил(?:ся|ась)|выросл?а?)|люблю|обожаю|ненавижу|боюсь|терпеть не могу|обещаю"
    r"|клянусь",
    r"вернусь|мне (?:не |очень )?нрав[ия]тся|мне \d+|у меня (?!(?:есть )?(?:вопрос|идея|вс[её]))\w+"
    r"|мо[йяеёи]\w{0,2} (?:имя|сестр|брат|мам|мать|пап|отец|отц|родител|сын|доч|жен|муж|семь|собак|кот|кошк"
    r"|любим)\w*",
    # Arabic, Hindi
    r"اسمي|أنا من|[أا]سكن|[أا]عيش|[أا]عمل|[أا]حب|[أا]كره|[أا]خاف|أعدك|عندي|أختي|أخي|أمي|أبي|زوجتي|زوجي",
    r"मेर[ाीे] (?:नाम|बहन|भाई|माँ|पिता|पत्नी|पति|बेट[ाी])|मुझे .{1,30} (?:पसंद|नफ़?रत|डर|एलर्जी)"
    r"|(?:रहत|करत)[ाी] हू[ँं]",
)
# Anywhere, in scripts whose words run together or take particles.
_UNSPACED = (
    # Chinese
    r"我(?:[也很最还還就都不真只]|非常|特别|特別|一直|从小|從小|现在|現在|其实|其實){0,3}(?:叫|姓"
    r"|是(?![说說])|住|来自|來自|出生|喜[欢歡]|[爱愛]|讨厌|討厭|恨|害?怕|养|養|今年|保[证證]|答[应應]"
    r"|[发發]誓|有[一两兩三四个個](?!.?[问問])|[对對].{1,10}[过過]敏|在.{1,12}(?:工作|上班|上学|长大|長大)"
    r"|.{0,6}[会會].{0,10}回[来來])",
    r"叫我|我的?(?:名字|生日|工作|家|[爸妈媽哥姐弟妹猫貓狗]|[父母][亲親母]|[儿兒]子|女[儿兒]|妻子|丈夫"
    r"|老[婆公]|[男女]朋友)",
    # Japanese, which mostly leaves "I" unsaid
    r"(?:私|僕|俺|わたし|あたし)(?:は.{1,20}(?:です|だ)|の(?:名前|仕事|趣味|夢|家|誕生日|猫|犬))|と申します"
    r"|(?:と|って)呼んで|出身|住んで|働いて|飼って|好き|嫌い|苦手|が怖い|アレルギー|約束(?:する|します)"
    r"|歳(?:です|だ)|をしています|(?<!お)[姉兄妹弟母父妻夫娘][はが]",
    # Korean, likewise
    r"\b(?:제|내|저희|우리) ?(?:이름|생일|직업|취미|고향|가족|엄마|아빠|어머니|아버지|언니|누나|오빠|형"
    r"|[여남]?동생|아내|남편|딸|아들|고양이|강아지)|\b(?:저는|나는|난) .{1,20}(?:입니다|이에요|예요|이야)"
    r"|라고 (?:해|합니다|불러)|좋아(?:해|합)|싫어(?:해|합)|무서워|알레르기|약속(?:할|해|합)"
    r"|에서? (?:살|일해|일합|왔|태어)|출신|키워|키우고",
)
_CUE = regex.compile(rf"\b(?:{'|'.join(_ENGLISH + _SPACED)})\b|{'|'.join(_UNSPACED)}", regex.IGNORECASE)
_SUPPOSING = regex.compile(
    r"\b(?:if|unless|whether|suppose|pretend|imagine|wish)(?: that)? $", regex.IGNORECASE
)

# Stars mark an action, unless they are doubled or stress one word in the middle of a sentence.
_STARS = regex.compile(r"(?P<stress>\*\*[^*\n]+\*\*|(?<=\w )\*[\w'’]+\*(?=[.,!?]| \p{Ll}))|\*[^*]*\*?")
_SENTENCE_END = regex.compile(
    r"\n|(?<=[。！？؟।][」』”]?)(?![。！？」』”])"
    r"|(?<=[.!?…][\"”’»)]?)(?<!\b(?:Mrs?|Ms|Dr|St|Prof|[A-HJ-Z])\.)\s"
)
_QUESTION = regex.compile(r"(?:[?？؟][!！.]{0,3}|[吗嗎]。?|[でま]すか。?)[\"”’»)」』]?$")
_UNPUNCTUATED_QUESTION = regex.compile(
    r"(?:(?:what|where|who|why|how|when) )?(?:do|did|does|can|could|would|should|will|have|are|is|am) "
    r"(?:you|I|my|we)\b(?<!\bdo my)",
    regex.IGNORECASE,
)
_CLAUSE_END = regex.compile(r"[,;，、—]\s?")


def disclosures(text: str) -> list[str]:
    """The sentences of a player's line that tell something lasting about the player, word for word."""
    found = (_disclosure(sentence.strip()) for sentence in _sentences(text))
    return list(islice(dict.fromkeys(filter(None, found)), MAX_SENTENCES))


def _sentences(text: str) -> list[str]:
    """What is said aloud, without the actions."""
    return _SENTENCE_END.split(_STARS.sub(lambda stars: stars["stress"] or "\n", text))


def _disclosure(sentence: str) -> str:
    """The sentence, or as much of it as can be kept, if it has a cue."""
    asks = _QUESTION.search(sentence) or _UNPUNCTUATED_QUESTION.match(sentence)
    if asks:
        # A statement may lead up to the question: "I'm Jo, who are you?"
        commas = [comma.start() for comma in _CLAUSE_END.finditer(sentence)]
        sentence = sentence[: commas[-1]] if commas else ""
    plain = sentence.replace("’", "'").replace("*", "")
    for cue in _CUE.finditer(plain):
        before = plain[max(0, cue.start() - 20) : cue.start()]
        opens_clause = not before.strip('"“') or _CLAUSE_END.fullmatch(before.rstrip()[-1:])
        if not _SUPPOSING.search(before) and (opens_clause or not asks):
            return _excerpt(sentence, cue.start())
    return ""


def _excerpt(sentence: str, cue: int) -> str:
    """A sentence that is too long is cut down to the words around its cue."""
    if len(sentence) <= MAX_CHARACTERS:
        return sentence
    start = 0 if cue < MAX_CHARACTERS // 3 else cue
    part = sentence[start : start + MAX_CHARACTERS + 1]
    return part if len(part) <= MAX_CHARACTERS else part.rsplit(" ", 1)[0][:MAX_CHARACTERS]
