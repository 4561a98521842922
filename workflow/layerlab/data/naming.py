"""What a column's name says that its values stand for."""

import re
from dataclasses import dataclass
from typing import Literal


def _words(text: str) -> set[str]:
    return set(text.split())


# Subjects of a study, who are followed in time to learn about others like them.
STUDIED = _words("""
    subject subj sub patient pat pt participant person individual respondent volunteer donor proband
    student pupil child athlete speaker animal mouse rat cow dog bird specimen
""")
SUBJECTS = _words("""
    user customer cust client member account household family employee player driver borrower
    applicant visitor guest passenger policyholder subscriber session device machine sensor engine
    vehicle
""")
# As a name for numbers, these are codes even without `id` or the like.
CODED = _words("product item article sku shop store outlet branch zip zipcode postcode")
SHARED = _words("""
    part stock brand make model manufacturer company publisher category type class kind department
    dept supplier vendor merchant restaurant hotel warehouse city town village suburb borough region
    district county country state province area zone postal neighbourhood neighborhood location
    origin destination station airport route line channel genre language occupation job industry
    sector team currency status species breed variety crop material drug activity ticker
""")
IDENTIFIERS = _words("id ids identifier uuid guid key nbr hash email")
LABELS = _words("no nr num number code name label ref idx")  # which a count can have too
ALONE = ("id", "uid", "subjid", "usubjid", "mrn", "email", "imei", "serialnumber")


@dataclass(frozen=True)
class Name:
    thing: Literal["studied", "subject", "shared"] | None
    identifies: bool = False  # as `batch_id` does
    coded: bool = False  # as `store_no` is too
    only_codes: bool = False


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " id ")).lower()
    return re.findall(r"[^\W\d_]+|\d+", spaced)


def read_name(name: str) -> Name:
    words = words_of(name)
    if "".join(words) in ALONE:
        return Name("subject", identifies=True, coded=True)
    if words and (joined := re.fullmatch(r"(.+?)(id|no|nr|code)", words[-1])) and _thing(joined[1]):
        words[-1:] = joined.groups()
    if len(words) == 2 and words[0] == "id":
        words.reverse()
    ending = words.pop() if len(words) > 1 and words[-1] in IDENTIFIERS | LABELS else ""
    thing = _thing(words[-1]) if words else None
    if thing != "shared" and len(words) > 1 and not ending:  # such as `visits_per_user`
        thing = None
    only_codes = len(words) == 1 and words[0] in CODED
    return Name(thing, ending in IDENTIFIERS, bool(ending), only_codes)


def _thing(word: str) -> Literal["studied", "subject", "shared"] | None:
    forms = {word, word.removesuffix("s")}
    if forms & STUDIED:
        return "studied"
    if forms & SUBJECTS:
        return "subject"
    return "shared" if forms & (CODED | SHARED) else None
