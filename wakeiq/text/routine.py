"""Tell words that name a subject from those of the routine of the work."""

from collections.abc import Iterable

from wakeiq.text.terms import term_ids

_ROUTINE = frozenset(
    term_ids(
        """yes yeah yep ok okay sure please pls thanks thank good great nice cool fine perfect right correct agree
        sounds looks lgtm go ahead continue proceed resume keep going carry next let lets done ready try retry now first
        commit push pull merge rebase stage amend branch main pr open create make run rerun test lint linter format fmt
        build check review fix update change add remove revert undo clean cleanup wip work working stuff things minor
        small misc tweak typo initial implement plan step option one two three everything anything else way file code
        stop wait want need think like get see look take use new back still also comment issue"""
    )
)


def telling_terms(terms: Iterable[int]) -> int:
    return sum(term not in _ROUTINE for term in terms)
