"""Through any sequence of changes, a playbook's texts and votes are those of a simple model.

In the model each bullet has only its own votes, and what it shows is added up when it is asked for.
"""

import random
from copy import deepcopy
from dataclasses import dataclass, field

import pytest

from playbooks.models import Bullet
from playbooks.operations.changes import ace_update_playbook, erase_bullet, import_playbook, undo_revision
from playbooks.operations.contents import ace_export_playbook, ace_get_playbook, list_revisions

STEPS = 70
VERDICTS = ("helpful", "harmful")
IN_USE, DELETED = "in use", "deleted"


@dataclass
class Rule:
    text: str
    # In use, deleted, or the id of what it is merged into.
    place: str = DELETED
    votes: dict = field(default_factory=lambda: dict.fromkeys(VERDICTS, 0))
    is_erased: bool = False


@dataclass
class Step:
    before: dict
    after: dict
    undoes: "Step | None"
    is_undone: bool = False

    @property
    def added(self):
        return self.undoes.added if self.undoes else self.after.keys() - self.before.keys()


class Model:
    def __init__(self):
        self.rules = {}

    def merged_into(self, uid):
        return [one for one, rule in self.rules.items() if rule.place == uid]

    def family(self, uid):
        members = [uid]
        for member in members:
            members += self.merged_into(member)
        return members

    def count(self, uid, verdict):
        return sum(self.rules[member].votes[verdict] for member in self.family(uid))

    def in_use(self):
        return self.merged_into(IN_USE)

    def shown(self):
        return {uid: (self.rules[uid].text, *(self.count(uid, one) for one in VERDICTS)) for uid in self.in_use()}

    def undo(self, step):
        changed = {uid: (step.before.get(uid, Rule(after.text)), after) for uid, after in step.after.items()}
        changed = {uid: pair for uid, pair in changed.items() if not self.rules[uid].is_erased}
        moved = {uid: before.place for uid, (before, after) in changed.items() if before.place != after.place}
        for uid, (before, after) in changed.items():
            rule = self.rules[uid]
            rule.text = before.text if before.text != after.text else rule.text
            rule.votes = {one: max(0, rule.votes[one] + before.votes[one] - after.votes[one]) for one in VERDICTS}
            rule.place = IN_USE if uid in moved else rule.place
        for uid, place in moved.items():
            if place not in self.family(uid) and not (place in self.rules and self.rules[place].is_erased):
                self.rules[uid].place = place
        for uid in moved.keys() & step.added:
            for merged in self.merged_into(uid) if self.rules[uid].place == DELETED else []:
                self.rules[merged].place = uid if self.rules[merged].is_erased else IN_USE


class Story:
    """Does each random thing to the real playbook and to the model."""

    def __init__(self, caller, seed):
        self.caller, self.chance, self.model = caller, random.Random(seed), Model()
        self.steps, self.files, self.texts = {}, [], (f"Rule number {number}" for number in range(10_000))
        self.spared = set()
        self.kept(self.change)

    def kept(self, act, undoes=None):
        before = deepcopy(self.model.rules)
        act()
        version = ace_get_playbook(self.caller, context_id="shop").metadata.version
        self.steps.setdefault(version, Step(before, deepcopy(self.model.rules), undoes))

    def delta(self):
        rules, in_use = self.model.rules, self.model.in_use()
        if len(in_use) < 3 or self.chance.random() < 0.1:
            uid, votes = f"b-{len(rules)}", {one: self.chance.randrange(4) for one in VERDICTS}
            rules[uid] = Rule(next(self.texts), IN_USE, votes)
            counts = {f"{one}_count": count for one, count in votes.items()}
            return {"operation": "ADD", "bullet": {"id": uid, "content": rules[uid].text, **counts}}
        (uid, other), verdict = self.chance.sample(in_use, 2), self.chance.choice(VERDICTS)
        named = {"bullet_id": self.chance.choice(self.model.family(uid))}  # an old id leads to the merged bullet
        match self.chance.choice(["vote", "vote", "vote", "merge", "merge", "reword", "delete", "clear"]):
            case "vote":
                rules[uid].votes[verdict] += 1
                return named | {"operation": "VOTE", "vote": verdict}
            case "merge":
                rules[uid].place = other
                return named | {"operation": "MERGE", "into": other}
            case "reword":
                rules[uid].text = next(self.texts)
                return named | {"operation": "UPDATE", "updates": rules[uid].text}
            case "delete":
                rules[uid].place = DELETED
                return named | {"operation": "DELETE"}
        for member in self.model.family(uid):
            rules[member].votes[verdict] = 0
        return named | {"operation": "UPDATE", "updates": {f"{verdict}_count": 0}}

    def change(self):
        deltas = [self.delta() for _ in range(self.chance.choice([1, 1, 3]))]
        ace_update_playbook(self.caller, context_id="shop", delta_operations=deltas)

    def undo(self):
        revisions = list_revisions(self.caller, context_id="shop", limit=12).revisions
        if not (open_ones := [one.number for one in revisions if one.changes and not one.undone]):
            return
        step = self.steps[number := self.chance.choice(open_ones)]
        self.kept(lambda: (undo_revision(self.caller, context_id="shop", number=number), self.model.undo(step)), step)
        is_undone = True
        while step:
            step.is_undone, step, is_undone = is_undone, step.undoes, not is_undone

    def erase(self):
        if gone := [uid for uid, rule in self.model.rules.items() if rule.place != IN_USE and not rule.is_erased]:
            erase_bullet(self.caller, context_id="shop", bullet_id=(uid := self.chance.choice(gone)))
            copies = [one for one in gone if self.model.rules[one].text == self.model.rules[uid].text]
            for member in {member for copy in copies for member in self.model.family(copy)}:
                self.model.rules[member].is_erased = True
                self.spare_words_in_use(member)

    def spare_words_in_use(self, erased):
        """Erasing a copy does not keep its words out of an import, if a bullet in use has them."""
        in_use = {self.model.rules[uid].text for uid in self.model.in_use()}
        if any(erased in uids and text in in_use for file in self.files for text, uids in file.items()):
            self.spared.add(erased)

    def import_a_file(self):
        """A new file, or one that was imported before. Only a rule whose import was undone comes in again."""
        if not self.files or self.chance.random() < 0.4:
            self.files.append({next(self.texts): [] for _ in range(2)})
        file, rules = self.chance.choice(self.files), self.model.rules
        undone = {uid for step in self.steps.values() if step.is_undone and not step.undoes for uid in step.added}
        absent = {uid for uid in undone if rules[uid].place == DELETED and not rules[uid].is_erased}
        report = import_playbook(self.caller, context_id="shop", text="\n".join(f"- {text}" for text in file))
        expected = [text for text, uids in file.items() if absent.issuperset(set(uids) - self.spared)]
        assert report.added == len(expected)
        for text in expected:
            uid = Bullet.objects.within(self.caller).filter(content=text).latest("id").uid
            rules[uid] = Rule(text, IN_USE)
            file[text].append(uid)

    def last_revisions(self):
        return "\n".join(map(str, list_revisions(self.caller, context_id="shop", limit=8).revisions))

    def step(self):
        changing = [lambda: self.kept(self.change)] * 5 + [lambda: self.kept(self.import_a_file)]
        self.chance.choice([*changing, *[self.undo] * 5, self.erase])()


def shown(caller, playbook):
    bullets = ace_get_playbook(caller, context_id=playbook).bullets
    return {one.id: (one.content, one.helpful_count, one.harmful_count) for one in bullets}


@pytest.mark.parametrize("seed", range(4))
def test_texts_and_votes_follow_the_model(team, seed):
    caller = team.caller
    story = Story(caller, seed)
    for _ in range(STEPS):
        story.step()
        assert shown(caller, "shop") == story.model.shown(), story.last_revisions()
    import_playbook(caller, context_id="copy", text=ace_export_playbook(caller, context_id="shop").text)
    assert shown(caller, "copy") == story.model.shown()
