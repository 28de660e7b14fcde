"""Check the terms that people write, which they often paste from a search query."""

import re

from pnrelabel.models.weak.matching.tokens import token_words, word_key

LONGEST_TERM = 200
QUOTED = re.compile(r"""["“„]([^"“”„]*)["”“]|['\u2018](.*)['\u2019]""")
TAGS = r"tiab|ti|ab|tw|ot|mh|majr|nm|all|mesh|title|text word"
# The matcher passes over punctuation, and takes an operator for a word, so these would find little and say nothing.
QUERY_SYNTAX = {
    # The star of an allele, as in HLA-B*27, is part of its name.
    re.compile(r"\*(?![0-9])|(?<!\w)\*|(?<=\w)[?$]|(?<=[a-z])#(?=[a-z])"): (
        "a wildcard, but terms are found as whole words; write out each form, with | between them"
    ),
    re.compile(r'(?<=[\s)"])(?:OR|AND|NOT|NEAR/[0-9]+|(?i:adj)[0-9]+)(?=[\s("])|^(?:OR|AND|NOT) | (?:OR|AND|NOT)$'): (
        "a search operator; put | between terms and use the column not_terms, or write the word in small letters"
    ),
    re.compile(rf"(?i:\[(?:{TAGS})\b[^\]]*\]|\.(?:ti|ab|mp|tw|kw|kf)(?:,[a-z]{{2}})*\.?$)|\[[A-Za-z][a-z][^\]]*\]$"): (
        "a field tag; leave it out, as terms are always sought in the title, the abstract and the keywords"
    ),
    re.compile(r"; |\|"): "a separator; a term or a name is one phrase, and only | goes between terms",
}


def unquoted(text: str) -> str:
    text = text.strip()
    while quoted := QUOTED.fullmatch(text):
        text = (quoted[1] or quoted[2] or "").strip()
    return text


def checked_term(typed: str) -> str:
    """Without the quotes around it."""
    if len(typed.strip()) > 2 * LONGEST_TERM or len(term := unquoted(typed)) > LONGEST_TERM:
        raise ValueError(f"{typed.strip()[:40]!r}... is longer than the limit of {LONGEST_TERM} characters")
    if not token_words(term):
        raise ValueError(f"{typed.strip()!r} has no letter or digit, so it would find nothing")
    for syntax, cause in QUERY_SYNTAX.items():
        if syntax.search(term):
            raise ValueError(f"{term!r} has {cause}")
    return term


def term_key(term: str) -> tuple[str, ...]:
    """The same for terms that differ only in what the matcher passes over, such as case, hyphens and plurals."""
    return tuple(map(word_key, token_words(term)))
