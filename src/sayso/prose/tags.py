"""The parts that a word can play in a report, and the table in which a language lists its words."""

from enum import StrEnum, auto

from msgspec import Struct


class Tag(StrEnum):
    # What a result is about
    TESTS = auto()
    BUILD = auto()
    TYPES = auto()
    LINT = auto()
    FORMAT = auto()
    CHECKS = auto()  # whatever was run
    CI = auto()
    RUNNER = auto()
    HEAD = auto()  # may follow such a word and leave it the subject: "test run", "lint step"
    UNIT = auto()  # counts something other than tests: "23 files"
    PRONOUN = auto()
    COVERAGE = auto()
    # How it came out
    PASS = auto()
    FINE = auto()  # good news only right beside its subject: "ok", "clean"
    TICK = auto()
    COMPILES = auto()  # subject and good news in one word
    FAIL = auto()
    TROUBLE = auto()  # a noun: good news after "no", bad after a number
    CURED = auto()  # good news when said of all the trouble, or of the build itself
    WARNING = auto()
    SKIPPED = auto()
    RAN = auto()
    AGAIN = auto()  # "re-run", "since"
    SHOWS = auto()  # links a tool to what it found
    # Scope
    ALL = auto()
    WHOLE = auto()
    REST = auto()
    NEW = auto()
    EXCEPT = auto()
    SOME = auto()
    # Mood, time and speaker
    NOT = auto()
    MODAL = auto()  # makes its own clause a wish, plan or guess
    SUPPOSE = auto()  # does so for the rest of the sentence
    ORDER = auto()  # does so when it opens the sentence
    EARLIER = auto()
    OLDER = auto()  # said of a failure: it is not this change's
    NOW = auto()
    SELF = auto()
    OTHERS = auto()
    ASIDE = auto()  # in a heading or lead-in: what follows is no report
    PROOF = auto()  # in a heading or lead-in: what follows was checked
    DONE = auto()
    # Grammar
    AND = auto()
    BUT = auto()
    SO = auto()
    COMMA = auto()
    LABEL = auto()
    BRACKET = auto()
    STOP = auto()
    IS = auto()
    WAS = auto()
    HAS = auto()
    DETERMINER = auto()
    IN = auto()
    TO = auto()
    OF = auto()
    PREPOSITION = auto()
    THAT = auto()
    LIKEWISE = auto()  # passes the last news on to another subject: "so does lint"
    FILLER = auto()
    # Actions and their objects
    MADE = auto()
    CHANGED = auto()
    SET = auto()
    DELETED = auto()
    RENAMED = auto()
    CHANGE = auto()  # the noun
    FILE = auto()
    MENTION = auto()  # "a link to", "references to": the path that follows is talked of, not changed
    WEAKENED = auto()
    NEEDS = auto()  # said of tests: they cannot run here
    STUB = auto()
    ASSERTION = auto()
    COMMITTED = auto()
    TAGGED = auto()
    PUSHED = auto()
    MERGED = auto()
    REBASED = auto()
    OPENED = auto()
    POSTED = auto()
    RELEASE = auto()
    LEFT_OVER = auto()  # "uncommitted", "untracked"
    COMMIT = auto()
    BRANCH = auto()
    REMOTE = auto()
    PULL_REQUEST = auto()
    WORK_TREE = auto()
    INSTALLED = auto()
    SERVER = auto()
    UP = auto()
    RETURNS = auto()
    REMAINS = auto()
    # Not words
    NUMBER = auto()
    CODE = auto()
    PATH = auto()
    URL = auto()
    HASH = auto()
    QUOTED = auto()


class Language(Struct, frozen=True):
    """Phrases are separated by commas, and `pass{|es}` stands for both words. The longest phrase wins."""

    name: str
    words: dict[Tag, str]
    signs: str = ""  # common words, or a range of characters, by which a text in it is known
    numbers: str = ""  # from zero up
    negates_after: bool = False  # "not" may follow the verb
    loose: bool = False  # its grammar words are not listed, so unknown words between known ones mean little
