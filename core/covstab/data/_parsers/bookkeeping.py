"""Names under which tools write numbers that measure nothing."""

import re
from collections.abc import Sequence
from typing import NamedTuple

IDENTIFIER = re.compile(r"id|.*[ _.]id|(gene|sample|subject|patient)id|entrez.*|unnamed: 0", re.IGNORECASE)
LOCUS = re.compile(r"chr|chrom|chromosome|start|end|(gene[ _]?)?length", re.IGNORECASE)
_PUNCTUATION = re.compile(r"(?<!^)[\W_]+")


class Family(NamedTuple):
    """Patterns for names in lower case and without punctuation, which R and others rewrite."""

    sure: str
    likely: str = ""  # These could be measurements, so they count only beside a sure name, or in threes.


SURVEYS = (
    Family(
        r"responseid|distributionchannel|.+(firstclick|lastclick|pagesubmit)",
        r"(start|end|recorded)date|status|progress|finished|durationinseconds|location(lat|long)itude"
        r"|ipaddress|recipient.+|externalreference|userlanguage|q(recaptcha|relevantid).+|.+clickcount",
    ),
    Family(r"submitdate|lastpage|startlanguage", r"seed|startdate|datestamp|interviewtime|grouptime\d+"),
    Family(r"collectorid", r"(start|end)date|ipaddress|customdata\d"),
    Family(r"recordid|redcap.+", r".+complete"),
)
COUNTERS = (
    Family(
        r"_?(nofeature|toolowaqual|notaligned|alignmentnotunique)|_ambiguous|_?unassigned.*"
        r"|n(unmapped|multimapping|nofeature|ambiguous)"
    ),
)
STATISTICS = (
    Family(
        r"basemean.*|log2?(fc|foldchange).*|lfcse|logcpm|aveexpr|p(val|value|adj)|adjp(val|value)?|qval(ue)?"
        r"|fdr|(row)?(mean|median|sum|total|average|variance)s?",
        r"stat|[tbfp]|lr|fc|foldchange|sd|se|std|stdev|var|cv|min|max|dispersion|rank",
    ),
)


def members(names: Sequence[str], families: Sequence[Family]) -> list[int]:
    """The places of the names that belong to one of the families."""
    anywhere = re.compile("|".join(pattern for family in families for pattern in family if pattern))
    bare = (_PUNCTUATION.sub("", name.lower()) for name in names)
    suspects = {number: name for number, name in enumerate(bare) if anywhere.fullmatch(name)}
    found: set[int] = set()
    for family in families:
        sure = [number for number, name in suspects.items() if re.fullmatch(family.sure, name)]
        likely = [number for number, name in suspects.items() if re.fullmatch(family.likely, name)]
        if sure or sum(len(suspects[number]) > 1 for number in likely) >= 3:
            found.update(sure, likely)
    return sorted(found)
