"""The English words by which `contrasts` and `claims` tell a repeat from a contradiction."""

# Each denies what follows it in its clause.
NEGATIONS = """
    not no never avoid avoids avoiding without nothing none nobody neither nor stop stopped forbid forbids disable
    disables disabled disallow skip skips omit ignore unless except refrain prohibit ban instead rather
""".split()
# These do no more than deny.
DENIALS = "not no never cannot avoid".split()
# Phrases that count as one word.
PHRASES = {
    "cannot": "not",
    "prior to": "before",
    "at least": "minimum",
    "at most": "maximum",
    "no more than": "maximum",
    "out of": "not",
    "away from": "not",
    "leave out": "omit",
    "turn off": "disable",
    "turn on": "enable",
    "make sure": "ensure",
}
# They add no meaning to a rule, beyond the stop words.
FILLERS = "always please ensure every must need needs also simply".split()
TIMES = "now currently still longer anymore".split()
# Stop words that can be the one thing in which two claims differ.
VALUES = "before after".split()
# A sentence's subject ends at the first of these.
AUXILIARIES = "is are has have must should can will".split()
PAST = "was were had took did".split()
CLAUSE_STARTS = "but because so since then".split()
# What stands before one of these and what stands after it cannot change places.
DIRECTIONS = "before after over than to from into onto".split()
NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "non", "non-", "dis", "de", "a", "mis")
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()

SYNONYMS = """
    use utilize employ | prefer favor favour | run execute | check verify validate | write create make
    | fix repair | error exception | function method | folder directory | repository repo | keep store save
    | change modify edit | descriptive meaningful | documentation docs | configuration config settings
"""

# Words on one side of a slash agree with each other, and oppose those on the other side.
OPPOSITES = """
    before earlier / after later | first / last | start begin / end finish | early / late
    | more above greater higher exceed minimum min > >= ≥ / less fewer below under lower maximum max < <= ≤
    | true / false | on / off | and / or | all every each always / some sometimes
    | must required mandatory / may optional
    | allow permit accept / deny block reject refuse forbidden prohibited banned | enable enabled / disabled
    | include / exclude | add / remove delete drop | increase raise / decrease reduce | upgrade / downgrade
    | short small tiny little few / long large big much many | fast quick / slow | high / low
    | new newest latest / old oldest | good right correct / bad wrong | pass succeed success / fail failure
    | encourage recommend / discourage | public / private | internal inside / external outside
    | local / remote global | client / server | open / close | show / hide | read / write | input / output
    | import / export | push / pull | up / down | absolute / relative | explicit / implicit | static / dynamic
    | strict / loose lenient | eager eagerly / lazy lazily | parallel concurrent / sequential serial
    | ascending / descending | manual manually / automatic automatically | tabs / spaces
    | single / double multiple | uppercase / lowercase | singular / plural | same together / separate
"""
