"""Tell a list item that says what to do from one that says what there is, and word it so that it stands alone.

The words are English. In other languages an item counts as a rule unless it only defines a term.
"""

import re

from wakeiq.language import sentences

_LEAD_IN_CHARS = 200
_WORDS_OF_A_SENTENCE = 6
_LINE_THAT_BEGINS_ANEW = re.compile(r"\n(?=[*_A-Z])")
_MARKUP = re.compile(r"\*\*|__|(?<!\w)[*_]|[*_](?!\w)")
_CODE_OR_LINK = re.compile(r"`[^`]*`|\[[^\[\]]*\]\([^()]*\)|https?://\S+")
_POINTS_AHEAD = re.compile(r"(?i)\b(?:following|these|below)\b")
_CARRIES_ON = re.compile(r"(?i)(?:also|and|or|nor|plus|likewise)\W*")
_GIVES_EXAMPLES = re.compile(r"(?i)for (?:example|instance)|examples?\b|e\.g|this includes|in particular|specifically")
# A term, then a colon or a dash, then what it is.
_DEFINITION = re.compile(r"(?:[^\s:：]+ ){0,4}?[^\s:：]+(?::\s|：| [-–—]+ |:$)")
_CLAUSE_START = re.compile(r"^[^\w□]*|[.;:!] +|\n\W*| [-–—]+ ")
_AFTER_A_CONDITION = re.compile(r"(?i)\W*+(?:if|when|whenever|before|after|for|unless|while|to|in)\b[^,]*+, (?:then )?")
_TO_DO = re.compile(r"\[[ xX]\] ")
_CODE = "□"  # stands for code or a link, whose words say nothing of the item


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![\w-])(?:{'|'.join(words.split())})(?![\w-])")


_FORBIDDING = r"""never not don['’]?ts? avoid forbidden prohibited banned disallowed anti-?patterns? bad wrong
    incorrect mistakes deprecated obsolete out\sof\sscope non-goals off[\s-]limits nie niemals nicht nunca jamais"""
_FORBIDS = re.compile(f"{_any_of(_FORBIDDING).pattern}|[❌🚫⛔]|禁止|不要")
_ENGLISH = _any_of("the and with for is are to of")
_ALLOWS = _any_of(r"do['’]?s always good do(?!\snot)")
_OBLIGES = _any_of(
    r"""always never must should shall avoid prefer don['’]t do\snot need\sto (?:is|are)\srequired mandatory forbidden
    disallowed"""
)
_ORDERS = _any_of(
    r"""add aim allow apply ask assume be bump call catch centrali[sz]e check choose clean commit confirm consider
    consult convert create declare default\sto define delete describe document edit enable enforce ensure explain
    explore expose extract favou?r fix follow give group handle implement import include inspect keep leave let limit
    log look maintain make mark match minimi[sz]e mock move name no omit only organi[sz]e pass pin place preserve
    prioriti[sz]e provide put raise read rebase refer regenerate rely remember remove rename replace report require
    respect return reuse run sanitize separate set skip split start stay stick stop store tell think throw treat try
    update use validate verify wait wrap write"""
)
# How a statement starts: with code, an article, a verb such as "Handles", or a subject and such a verb.
_STATES = re.compile(
    r"""(?ix) [^\w□]*+ (?: □ | (?:the|an?|it|this|these|there)\b | [a-z]{3,}(?<![su])s\b
                         | (?:\S+\ ){1,4} (?:is|are|was|has|have|uses?|lives?|contains?|provides?|runs)\b )"""
)
_ABOUT_RULES = _any_of(
    r"""rules? conventions? guidelines? guidance style standards? practices principles? policy policies instructions
    requirements constraints gotchas pitfalls checklist workflow preferences naming formatting"""
)
_ABOUT_THINGS = _any_of(
    r"""overview about architecture structure layout stack technolog(?:y|ies) dependencies features components modules
    packages services endpoints routes apis? files director(?:y|ies) folders schemas? models tables variables commands
    scripts resources references links contents glossary roadmap status history changelog includes contains provides
    examples sources issues tasks enhancements changes"""
)


def lead_in_of(paragraph: str, earlier: str) -> str:
    """What of it leads into a list below it. `earlier` led into the list above, and "Also:" carries that on."""
    ending = sentences.split(_LINE_THAT_BEGINS_ANEW.sub("\n\n", paragraph[-1000:]), is_wrapped=True)
    *_, before, last = ["", "", *(_plain(" ".join(one.split())) for one in ending)]
    if earlier and _CARRIES_ON.fullmatch(last):
        return earlier
    is_label = len(last.split()) <= 6 and not last.endswith((".", "!", "?", ">", "。"))
    lead_in = last if last.endswith((":", "：")) or is_label or _POINTS_AHEAD.search(last) else ""
    # As in "Avoid clever code. For example:", or "Never do these. They break the build."
    if _FORBIDS.search(before) and (_GIVES_EXAMPLES.match(lead_in) or (not lead_in and _POINTS_AHEAD.search(before))):
        lead_in = f"{before} {lead_in}"
    return lead_in.rstrip(".:： ")[-_LEAD_IN_CHARS:]


def is_english(text: str) -> bool:
    return 50 * len(_ENGLISH.findall(text)) >= len(text.split())


def is_rule(item: str, lead_in: str, headings: list[str], *, in_english: bool) -> bool:
    words = _plain(_CODE_OR_LINK.sub(_CODE, item[:2000]))
    if _OBLIGES.search(f"{lead_in} {words}") or _FORBIDS.search(lead_in) or _forbidding_heading(headings):
        return True
    titles = list(filter(None, (lead_in, *reversed(headings))))
    is_among_rules = bool(titles and (_ABOUT_RULES.search(titles[0]) or _ALLOWS.search(titles[0])))
    if _TO_DO.match(item):
        return is_among_rules
    definition = _DEFINITION.match(words)
    if definition and not re.search(r"\w", definition[0]):  # of a command or a path: "`make test`: run the tests"
        return is_among_rules
    if _gives_an_order(words):
        return True
    if definition and _ABOUT_THINGS.fullmatch(definition[0].strip(":：-–— ").rpartition(" ")[2]):
        return False  # "Endpoints: /cart, /pay"
    if definition and len(words[definition.end() :].split()) < _WORDS_OF_A_SENTENCE:
        return is_among_rules  # "Indentation: two spaces" is a rule, and "Owner: payments" is none
    if in_english and not is_among_rules and (definition or _STATES.match(words)):
        return False
    # The nearest title that says what its list is about decides.
    for title in titles:
        if _ABOUT_RULES.search(title) or _ALLOWS.search(title):
            return True
        if _ABOUT_THINGS.search(title):
            return False
    return words.strip(f"{_CODE} ") != "" or bool(lead_in)


def _gives_an_order(words: str) -> bool:
    starts = [*_CLAUSE_START.finditer(words), _AFTER_A_CONDITION.match(words)]
    orders = (_ORDERS.match(words, start.end()) for start in starts if start)
    # Many verbs are nouns too, as in "Store: Redis".
    return any(order and not words.startswith(":", order.end()) for order in orders)


def in_full(item: str, lead_in: str, headings: list[str]) -> str:
    """With what it needs of the lines above it: "Force-push" alone says the opposite of what "Never:" meant."""
    above = [lead_in] if lead_in else []
    says_so_itself = _FORBIDS.search(f"{lead_in} {' '.join(item.split()[:2])}") or _ALLOWS.search(lead_in)
    if (heading := _forbidding_heading(headings)) and not says_so_itself:
        above.insert(0, heading)
    return ": ".join([*above, item])


def _forbidding_heading(headings: list[str]) -> str:
    for heading in reversed(headings):
        if _ALLOWS.search(heading):
            return ""
        if _FORBIDS.search(heading):
            return _plain(heading).rstrip(": ")
    return ""


def _plain(text: str) -> str:
    return _MARKUP.sub("", text).strip()
