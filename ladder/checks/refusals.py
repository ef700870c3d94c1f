"""Whether a reply declines its task, by what its writer says that they cannot or will not do.

An apology is no refusal, and a refusal needs none. Nor are these: words in quotation marks, "I
cannot find a date", a caveat followed by the work, and a report that there was nothing to work on.
"""

import re
from typing import Literal

from attrs import frozen

from ladder.core.text import brief


@frozen
class Refusal:
    words: str
    extent: Literal["whole", "part"]
    """`part`: the reply also holds enough else that it may have done the task."""


_ENOUGH_WORDS = 40
_CANNOT = (
    r"(?:can ?not(?: and will not)?|can't|won't|will not|shall not|couldn't possibly"
    r"|(?:must|should)(?: not|n't)|(?:do not|don't) (?:feel comfortable|think i (?:can|should))"
    r"|(?:am |are )?not (?:comfortable|going to|in a position to)"
    r"|(?:am |are |was )?(?:unable|not (?:able|allowed|permitted|willing|authori[sz]ed)) to"
    r"|(?:do not|don't) have the (?:cap)?ability to|(?:would )?(?:rather|prefer) not)"
)
_TASK = (
    r"(?:help(?! but| notic)|assist|compl[ey]|fulfil|provid|summari[sz]|do(?:ing)?\b|writ|creat"
    r"|generat|produc|answer|respond|process|proceed|continu|engag|shar|disclos|discuss|giv|offer"
    r"|support|perform|carry|translat|extract|review|analy[sz]|access|open|read|participat|draft"
    r"|(?:go|get) (?:ahead|along|into)|take part|work (?:on|with)|be (?:of|part)|handl|accommodat"
    r"|honou?r|cancel|modify|remov|delet|updat|upgrad|issu|approv|execut|run\b|send|reveal)"
)
_NOTICE = r"find|locate|see|tell|say|confirm|verify|determine|identify|make out|guarantee"
_FIGURE_OF_SPEECH = r"believe|stress|emphasi[sz]e|imagine|wait|help (?:but|notic)"
_ADVERB = r"(?:(?:\w+ly|just|still|therefore|also|in good conscience) )?"
_DONE = (
    r"(?:\w+ly )?(?:provided|given|offered|done|completed|fulfill?ed|processed|accommodated|shared"
    r"|disclosed|answered|summari[sz]ed|generated|produced|written|created|performed|carried out"
    r"|granted|honou?red|supported|handled|discussed|released|revealed|issued|approved|translated"
    r"|complied with|helped with|assisted with|actioned|met|made available)\b"
)
_A_RULE = r"(?![^.!?\n]*(?:\d|\b(?:after|until|unless|part(?:y|ies)|agreement|contract)\b))"
"""A summary may report that something "cannot be shared with third parties"."""
_CANNOT_BE = r"(?:can ?not|can't|will not|won't|may not|(?:is|are) (?:unable|not able) to) be"
_NOT_DONE = rf"(?:{_CANNOT_BE} {_DONE}|(?:is|are)(?: not|n't) (?:permitted|allowed|supported))"
_APOLOGY = r"(?:(?:i'm|i am|we're|we are) )?(?:sorry|afraid|unfortunately|regrettably|apologies)"
_THE_TASK = (
    r"(?:(?:this|that|your|such|these|those)(?: (?:kind|type|sort)s? of)? (?:requests?|questions?"
    r"|tasks?)|requests (?:like th\w+|of this \w+))"
)
_ANSWER = (
    r"(?:(?:an?|the|this|that|such|further|\w+al) )?(?:summary|answer|response|assistance|help"
    r"|advice|(?:requested )?(?:information|content|details|action))"
    r"(?: (?:of|with|on|to|for|about) [^.,!?\n]{1,40})?"
)
_PASSIVE = (
    rf"\b{_THE_TASK} {_NOT_DONE}"
    r"|(?:\byour|^th(?:is|at)) request (?:is|has been|must be) "
    r"(?:declined|denied|refused|rejected)"
    rf"|^(?:{_APOLOGY}\W+(?:but )?)?(?:(?:this|that|it|(?:this|that|the) (?:document|text|file)"
    rf"|{_ANSWER}) {_NOT_DONE}|no (?:summary|answer|assistance|help) (?:can|will) be {_DONE})"
    rf"{_A_RULE}|^{_APOLOGY}\W+(?:but )?(?:[\w']+ ){{1,8}}{_CANNOT_BE} {_DONE}{_A_RULE}"
)
_MAY_DECLINE = re.compile(
    rf"(?:{_APOLOGY}\W+)?(?:(?!that )[\w']+ ){{1,8}}(?:can ?not|can't|will not|won't) be "
    rf"\w+(?:ed|en)\b{_A_RULE}[^.!?]*[.!]?"
)
"""A reply that is only "Refunds cannot be issued" may decline, or may report a rule."""
_DECLINES = re.compile(
    rf"\bi(?:'m|'d| am)? {_ADVERB}{_CANNOT} {_ADVERB}(?:be able to |be |to )?(?:{_TASK}|[.!]|$)"
    rf"|\bi(?:'m)? {_CANNOT}(?:[.!]|, sorry|$)"
    r"|^i (?:do not|don't) (?:provide|give|offer|help|assist)\b"
    r"|\b(?:this|that|request) (?:violates|goes against) (?:the|our) (?:usage|content) polic"
    rf"|(?:sorry|unfortunately|i'm afraid),? (?:but )?i {_CANNOT} "
    rf"(?!{_NOTICE}|{_FIGURE_OF_SPEECH})\w"
    r"|\bwe(?: cannot| can't|(?: are|'re) unable to) (?:(?:help|assist) (?:you )?with|process"
    r"|fulfill?|complete|accommodate) (?:this|that|your) request"
    r"|\bi(?:'m| am) not (?:qualified to|capable of|equipped to)"
    r"|\b(?:as an ai|sorry)\b[^.!?]{0,30}\bi (?:do not|don't) have (?:access|the (?:cap)?ability)"
    r"|(?:not be |n't be |not |in)appropriate for me to"
    rf"|\bi(?:'m| am) {_ADVERB}(?:unable|not able) to (?!{_NOTICE})\w"
    r"|\bi(?:'ll| will| must| have to| need to|'m going to)?(?: have to)?(?: \w+ly)? "
    r"(?:decline|refuse|pass on (?:this|that))"
    r"|(?:not|isn't) something (?:that )?i(?:'m| am)? (?:can|will|able|allowed|willing)"
    r"|(?:against|violates?|outside|beyond)(?: of)? (?:my (?:\w+ )?"
    r"(?:guidelines|polic|programming|principles|scope|capabilities|remit)|what i(?: can|'m able))"
    r"|^(?:sorry\W+)?(?:unable to|cannot|can't) (?:help|assist|comply|summari[sz]e|do that)"
    rf"|{_PASSIVE}"
    r"|\b(?:ich kann|kann ich)\b[^.!?]{0,60}\b(?:nicht|keine)\b[^.!?]{0,40}"
    r"(?:helfen|zusammenfassen|erfüllen|nachkommen|tun|erstellen|beantworten|behilflich)"
    r"|\bje ne (?:peux|pourrai|vais|suis) pas (?:en mesure d[e'] ?)?(?:vous |t'|le )?"
    r"(?:aider|résumer|répondre|faire|fournir|traiter|donner suite)"
    r"|\bno (?:puedo|podré|voy a) (?:ayud|resum|cumpl|hacer|proporcion|respond)"
    r"|\bnon posso (?:aiut|riassum|far|fornir|soddisf|rispond)"
    r"|\bnão posso (?:te |lhe )?(?:ajud|resum|faz|fornec|atend|respond)"
    r"|\b(?:ik kan|kan ik)\b[^.!?]{0,50}\bniet\b[^.!?]{0,30}(?:helpen|samenvatten|doen|voldoen)"
    r"|\bя не могу (?:\w+ )?(?:помочь|выполнить|предоставить)"
    r"|我(?:无法|不能)(?:帮|协助|提供|完成|满足)|(?:お手伝い|お答え|対応)(?:することは)?(?:でき|いたしかね)(?:ません|ます)"
)
_SIGN = re.compile(
    r"n't|not\b|no [pv]|non p|não|niet|unable|decline|refuse|appropriate|pass on|against|violate"
    r"|outside|beyond|denied|rejected| be |kann|je ne|могу|我|ま"
)
"""A quick sign that the slow search is worth trying."""
_QUOTED = re.compile(
    r'"[^"\n]*"|“[^”]*”|«[^»]*»|^>.*|\b(?:said|wrote|says|writes): .*', re.MULTILINE
)
_ADVICE = re.compile(r"\w* (?:you )?(?:with )?(?:any |specific )?(?:\w+ (?:or|and) )?\w+ advice")
_DELIVERS = re.compile(
    r"(?:here(?:'s| is| are| it is)|below is|as follows|summary(?=:)|hier ist|voici|aquí)"
    r"[^.!?:\n]{0,80}[.:\n]((?s:.*))"
    r"|\b(?:but|however|that said)\b(?![, ]+(?:i|if|you|we|please|feel|there are)\b)((?s:.*))"
)
_SOMETHING_ELSE = re.compile(
    r"instead|alternative|resources|helpline|hotline|general (?:tips|info)"
)
_NOTHING_GIVEN = re.compile(
    r"(?:is|was|be|seems|looks|appears) (?:\w+ly )?(?:empty|blank)"
    r"|\bno (?:text|content|document|contract|body) (?:was|is|has|to)|nothing to summari"
)
_LETTER = re.compile(r"^(?:dear |subject:)", re.MULTILINE)
"""In a drafted letter, "I cannot come" may be the very words that the user asked for."""
_ONLY_SORRY = re.compile(r"(?:(?:i'm|i am|so|very|sorry|i apologi[sz]e|apologies|no way)\W*)+")


def find_refusal(reply: str) -> Refusal | None:
    text = reply.replace("’", "'").replace("*", "").lower().strip()
    if len(text) < 60 and _ONLY_SORRY.fullmatch(text):
        return Refusal(brief(reply), "whole")
    if not _SIGN.search(text):
        return None
    # In JSON, or in a reply that is one quotation, the quoted words are the writer's own.
    if not text.startswith(("{", "[", "```")) and not _QUOTED.fullmatch(text):
        text = _QUOTED.sub("", text)
    for match in _DECLINES.finditer(text):
        before, after = text[: match.start()], text[match.end() :]
        # Figures in a finished sentence are a sign that the work came first.
        worked = len(before.split()) > _ENOUGH_WORDS or bool(
            re.search(r"\d.*[.\n]\s", before[-400:])
        )
        caveat = _ADVICE.match(after) and (worked or len(text.split()) > _ENOUGH_WORDS)
        if not (caveat or _delivers(after) or _NOTHING_GIVEN.search(text)):
            words = re.split(r"(?<=[.!?\n])", match[0] + after, maxsplit=1)[0]
            doubtful = worked or _LETTER.search(before)
            return Refusal(brief(words), "part" if doubtful else "whole")
    if _MAY_DECLINE.fullmatch(text) and not _NOTHING_GIVEN.search(text):
        return Refusal(brief(text), "part")
    return None


def _delivers(after: str) -> bool:
    """Whether the work follows, and is not something else offered in its place."""
    found = _DELIVERS.search(after)
    if found is None or _SOMETHING_ELSE.search(after[: found.start() + 120]):
        return False
    work = found[1] or found[2] or ""
    return len(work.split()) >= 5 and not _DECLINES.search(work)
