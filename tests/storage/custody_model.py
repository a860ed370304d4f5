"""Random sequences of everything that touches custody, held to a model of what exists and who may read it.

A restore replaces the database, so this runs in a process of its own, on the installation that its environment names:
`python tests/storage/custody_model.py FIRST_SEED SEQUENCES STEPS`.
"""

# ruff: noqa: E402
import os
import random
import sys
import tempfile
import uuid
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "wakeiq.settings"
django.setup()

from brain.lessons.rules import finding, hearing
from brain.models import Failure, Remark, Session
from brain.transfer import exports, imports
from brain.transfer.items import Options, Report
from contexts.models import Context
from wakeiq import projects
from wakeiq.accounts.access import caller_for_member
from wakeiq.api.operations import all_operations
from wakeiq.jobs import background
from wakeiq.jobs.schedule import all_jobs
from wakeiq.models import Project
from wakeiq.team import members
from wakeiq.upkeep import backups, installation, restore
from wakeiq_client.failures.causes import digest

WEIGHTS = {
    "capture": 12,
    "capture_again": 5,
    "share": 5,
    "unshare": 2,
    "keep": 2,
    "erase_session": 2,
    "erase_turn": 2,
    "rename": 1,
    "merge": 3,
    "delete": 3,
    "bring_back": 3,
    "erase_project": 2,
    "remove_member": 0.5,
    "export": 3,
    "import_": 4,
    "back_up": 1,
    "restore": 1.5,
}


class Talk(NamedTuple):
    member: str
    label: str


class Sequence:
    """Every text is said once, so it stands for its turn or note wherever that is. Each turn has a failure too."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.log = random.Random(seed), folder, []
        owner = members.create_workspace(f"team-{seed}", f"owner-{seed}")
        everyone = [owner, *(members.add(owner.workspace, f"{name}-{seed}", "editor") for name in ("a", "b"))]
        self.callers = {member.user.username: caller_for_member(member) for member in everyone}
        self.owner = self.callers[owner.user.username]
        self.said = defaultdict(list)  # by talk, its texts
        self.notes, self.erased = set(), set()
        self.erased_talks, self.erased_failures, self.erased_projects = set(), set(), set()
        self.times = {}  # by text
        self.shared = set()  # talks
        # By member: the names under which a new session must be shared, and those under which it may be.
        self.must_share, self.may_share = defaultdict(set), defaultdict(set)
        self.exports, self.backups = [], []
        # What exists, in a project that is in use or in one that rests; and what the last step may have brought in.
        self.existing, self.may_appear = set(), set()
        self.in_use, self.held_back = set(), set()

    def run(self, steps):
        for _ in range(steps):
            (step,) = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
            self.log.append(step)
            self.may_appear = set()
            getattr(self, step)()
            self.check()

    # What must hold after every step

    def check(self):
        stored = self.texts(self.contexts())
        assert not stored & self.erased, f"erased, and back: {stored & self.erased}"
        assert not self.existing - stored, f"vanished: {self.existing - stored}"
        assert stored <= self.existing | self.may_appear, f"from nowhere: {stored - self.existing}"
        self.existing = stored
        self.check_nothing_is_doubled()
        self.check_failures()
        self.check_rules()
        in_use = self.texts(self.contexts().filter(project__deleted=False))
        # A turn that comes back from a private copy stays private until the next choice, even in a shared session.
        private = self.texts(self.contexts().filter(project__deleted=False, private=True))
        self.held_back = private & (self.held_back | (in_use - self.in_use))
        self.in_use = in_use
        for name, caller in self.callers.items():
            talks = {talk for talk in self.said if talk.member == name or talk in self.shared}
            allowed = in_use & {*self.notes, *(text for talk in talks for text in self.said[talk])}
            allowed -= {text for talk in talks if talk.member != name for text in self.said[talk]} & self.held_back
            read = self.texts(Context.objects.within(caller))
            assert read == allowed, f"{name} also reads {read - allowed}, and has lost {allowed - read}"
            listed = {one.label for one in self.call("list_sessions", caller, limit=100).sessions if one.member}
            assert listed <= {talk.label for talk in talks}, f"{name} is shown a private session"

    def check_failures(self):
        back = self.errors(self.failures()) & self.erased_failures
        assert not back, f"failures erased, and back: {back}"
        in_use = self.errors(self.failures().filter(session__project__deleted=False))
        turns = self.texts(self.contexts().filter(project__deleted=False).turns())
        assert turns <= in_use, f"turns without their failures: {turns - in_use}"
        for name, caller in self.callers.items():
            talks = {talk for talk in self.said if talk.member == name or talk in self.shared}
            allowed = in_use & {text for talk in talks for text in self.said[talk]}
            lessons = [self.call("list_lessons", caller, project=one.name).lessons for one in caller.projects()]
            read = {one.evidence[0].error for some in lessons for one in some}
            assert read == allowed, f"{name} also learns from {read - allowed}, and has lost {allowed - read}"

    def check_rules(self):
        """Each turn states a rule. A member is shown their own, with all of their turns and nobody else's."""
        kept = set(Remark.objects.filter(project__workspace_id=self.owner.workspace_id).values_list("text", flat=True))
        assert not kept & self.erased, f"remarks erased, and back: {kept & self.erased}"
        for project in self.projects():
            while hearing.take_a_turn(project):
                pass
        for name, caller in self.callers.items():
            own = self.texts(self.contexts().filter(project__deleted=False, member=caller.member_id).turns())
            found = [rule for project in caller.projects() for rule in finding.find(caller, project)]
            said = {saying.text for rule in found for saying in rule.sayings}
            assert said == own, f"{name} also has rules from {said - own}, and has lost {own - said}"
            proposed = {item.title for item in self.call("list_review", caller, kind="proposal", limit=100).items}
            assert proposed <= own, f"{name} is asked about {proposed - own}"

    def check_nothing_is_doubled(self):
        in_use = {"project__deleted": False}
        for values in (
            self.contexts().filter(**in_use).turns().values_list("content"),
            self.sessions().filter(**in_use).values_list("label"),
            self.failures().filter(session__project__deleted=False).values_list("error"),
            self.contexts().values_list("uid"),
            self.sessions().values_list("uid"),
        ):
            doubled = [value for value, count in Counter(values).items() if count > 1]
            assert not doubled, f"doubled: {doubled}"

    # The steps

    def capture(self):
        going_on = [talk for talk in self.said if talk.member in self.callers]
        talk = self.pick(going_on) if self.random.random() < 0.3 else None
        talk = talk or Talk(self.pick(self.callers), str(uuid.UUID(int=self.random.getrandbits(128))))
        self.said[talk].append(f"Never commit the file of turn {len(self.log)}")
        self.send(talk, self.said[talk][-1:])

    def capture_again(self):
        """As an import of its transcript does, perhaps under another project's name."""
        if talk := self.pick(talk for talk in self.said if talk.member in self.callers):
            self.send(talk, self.said[talk])

    def send(self, talk, texts):
        name = self.pick({"shop", "hr", "blog", *(project.name for project in self.projects())})
        is_new = talk not in self.talks_in(self.projects())
        times = [self.times.setdefault(text, datetime.now(UTC).isoformat()) for text in texts]
        turns = [{"role": "person", "text": text, "key": text, "at": at} for text, at in zip(texts, times, strict=True)]
        fixed = {"command": "make", "remedy": "instead", "fix": "make all"}
        failures = [fixed | {"at": one["at"], "error": one["text"], "signature": digest(one["text"])} for one in turns]
        self.note(talk, name)
        told = {"project": name, "session": talk.label, "client": "codex", "turns": turns, "failures": failures}
        self.call("capture_session", self.callers[talk.member], **told)
        self.in_use |= set(texts)
        self.existing |= set() if talk in self.erased_talks else set(texts) - self.erased
        if is_new and talk in self.talks_in(self.projects()):
            is_shared = self.take_reach(talk)
            assert not is_shared or name in self.may_share[talk.member], "shared without a choice"
            assert is_shared or name not in self.must_share[talk.member], "private against a choice"

    def share(self, shared=True):
        member = self.pick(self.callers)
        if project := self.pick(self.projects()):
            self.note(member, project.name)
            self.call("share_sessions", self.callers[member], project=project.name, shared=shared)
            own = {talk for talk in self.talks_in([project]) if talk.member == member}
            for chosen, change in (
                (self.shared, own),
                (self.must_share[member], self.names_of(project)),
                (self.may_share[member], self.names_of(project)),
            ):
                chosen.update(change) if shared else chosen.difference_update(change)

    def unshare(self):
        self.share(shared=False)

    def keep(self):
        if picked := self.pick_own_turn():
            caller, turn = picked
            text = f"Note {len(self.log)} was kept from a turn"
            self.call("keep_turn", caller, snapshot_id=turn.uid, content=text)
            self.notes.add(text)
            self.existing.add(text)

    def erase_session(self):
        if talk := self.pick(talk for talk in self.talks_in(self.projects()) if talk.member in self.callers):
            self.note(talk)
            self.call("erase_session", self.callers[talk.member], session_id=talk.label)
            self.erased_talks.add(talk)
            self.erased_failures.update(self.said[talk])
            self.mark_erased(self.said[talk])

    def erase_turn(self):
        if picked := self.pick_own_turn():
            caller, turn = picked
            self.call("update_context", caller, snapshot_id=turn.uid, forget=True)
            self.call("erase_context", caller, snapshot_id=turn.uid)
            self.mark_erased([turn.content])

    def rename(self):
        if project := self.pick(self.projects()):
            name = f"renamed-{len(self.log)}"
            self.note(project.name, name)
            self.call("rename_project", self.owner, project=project.name, name=name)
            for names in (*self.must_share.values(), *self.may_share.values()):
                names.update([name] if project.name in names else [])

    def merge(self):
        if len(self.projects()) > 1:
            source, target = self.random.sample(self.projects(), 2)
            self.note(source.name, target.name)
            self.call("merge_projects", self.owner, project=source.name, into=target.name)
            self.run_upkeep()

    def delete(self):
        if project := self.pick(self.projects()):
            self.note(project.name)
            for names in self.must_share.values():
                names -= self.names_of(project)
            self.call("delete_project", self.owner, project=project.name)

    def bring_back(self):
        if project := self.pick(self.projects(deleted=True)):
            self.note(project.name, project.id)
            returning = self.talks_in([project]) - self.talks_in(self.projects())
            was_open = {talk for talk in returning if not project.sessions.get(label=talk.label).private}
            projects.restore(self.owner, project.id)
            self.shared = self.shared - returning | was_open
            self.loosen_names()

    def erase_project(self):
        if project := self.pick(self.projects(deleted=True)):
            self.note(project.name, project.id)
            only_there = self.texts(project.contexts) - self.texts(self.contexts().exclude(project=project))
            elsewhere = self.talks_in(Project.objects.exclude(id=project.id))
            self.erased_failures |= only_there - {text for talk in elsewhere for text in self.said[talk]}
            self.erased_projects.update(project.lasting_ids)
            projects.erase(self.owner, project.id)
            self.mark_erased(only_there)

    def remove_member(self):
        if name := self.pick(name for name, caller in self.callers.items() if caller is not self.owner):
            self.note(name)
            members.change(self.owner, name, None)
            del self.callers[name]
            self.run_upkeep()

    def export(self):
        member, project = self.pick(self.callers), self.pick(self.projects())
        path, caller = self.folder / f"{len(self.log)}.jsonl", self.callers[member]
        name = project.name if project and self.random.random() < 0.6 else ""
        self.note(member, name)
        exports.run(caller, path, name, all_members=caller is self.owner)
        self.exports.append((path, member, name))

    def import_(self):
        if picked := self.pick(one for one in self.exports if one[1] in self.callers):
            path, member, of_project = picked
            caller = self.callers[member]
            into = self.pick(["shop", "hr", "blog"]) if of_project and self.random.random() < 0.4 else ""
            self.note(path.name, into)
            before = self.talks_in(self.projects())
            options = Options(caller.zone, project=into, by_operator=caller is self.owner)
            imports.run(caller, path, options, Report(on_skip=lambda why: None))
            self.may_appear = {text for text in self.everything() if text in path.read_text()}
            for talk in self.talks_in(self.projects()) - before:
                assert not self.take_reach(talk) or talk.member in self.ever_shared(), "shared by an import"
            self.loosen_names()

    def back_up(self):
        path = backups.make("manual", self.folder)
        held = {(text, ids[0]) for text, ids in self.contexts().values_list("content", "project__lasting_ids")}
        self.backups.append((path, held, self.homes()))

    def restore(self):
        if picked := self.pick(self.backups):
            path, held, homes_then = picked
            self.note(self.backups.index(picked))
            homes_now = self.homes()
            restore.run(path)
            # A copy that was made after the backup does not save what the backup has only in an erased project.
            kept = {text for text, project_id in held if project_id not in self.erased_projects}
            self.existing, self.in_use = kept - self.erased, set()
            self.may_appear = {text for text, _ in held}
            # A session that has stayed in its project has the reach that its member last chose.
            for talk in self.talks_in(self.projects()):
                if homes_then.get(talk) != homes_now.get(talk):
                    assert not self.take_reach(talk) or talk.member in self.ever_shared(), "shared by a restore"
            self.must_share.clear()
            self.loosen_names()

    # What the steps share

    def call(self, operation, caller, /, **arguments):
        return all_operations()[operation](caller, **arguments)

    def run_upkeep(self):
        all_jobs()["tend_sessions"].function()

    def pick(self, choices):
        choices = sorted(choices, key=lambda one: getattr(one, "id", one) if not isinstance(one, tuple) else one[:2])
        return self.random.choice(choices) if choices else None

    def pick_own_turn(self):
        caller = self.callers[self.pick(self.callers)]
        if turn := self.pick(Context.objects.within(caller).turns().filter(member=caller.member_id)):
            self.note(turn.content)
            return caller, turn
        return None

    def note(self, *details):
        self.log[-1] += f" {details}"

    def mark_erased(self, texts):
        self.erased.update(texts)
        self.existing -= self.erased

    def take_reach(self, talk):
        is_shared = not self.sessions().get(project__deleted=False, label=talk.label).private
        self.shared.add(talk) if is_shared else self.shared.discard(talk)
        return is_shared

    def ever_shared(self):
        everyone = {*self.callers, *(talk.member for talk in self.said)}
        return {member for member in everyone if any(step.startswith(f"share ('{member}'") for step in self.log)}

    def loosen_names(self):
        """Names may lead to other projects now, so only a member who never shared is sure to stay private."""
        for member in self.ever_shared():
            self.may_share[member] |= {name for project in self.projects() for name in self.names_of(project)}

    def everything(self):
        return {*self.notes, *(text for texts in self.said.values() for text in texts)}

    def projects(self, deleted=False):
        return list(Project.objects.filter(workspace_id=self.owner.workspace_id, deleted=deleted).order_by("id"))

    def contexts(self):
        return Context.objects.filter(project__workspace_id=self.owner.workspace_id)

    def sessions(self):
        return Session.objects.filter(project__workspace_id=self.owner.workspace_id).exclude(member=None)

    def failures(self):
        return Failure.objects.filter(session__project__workspace_id=self.owner.workspace_id)

    def errors(self, failures):
        return set(failures.values_list("error", flat=True))

    def talks_in(self, some_projects):
        labels = set(self.sessions().filter(project__in=some_projects).values_list("label", flat=True))
        return {talk for talk in self.said if talk.label in labels}

    def homes(self):
        return {talk: project.id for project in self.projects() for talk in self.talks_in([project])}

    def names_of(self, project):
        return set(project.names.values_list("key", flat=True))

    def texts(self, contexts):
        return set(contexts.values_list("content", flat=True))


def main(first_seed, sequences, steps):
    installation.prepare()
    background.stop()
    failures = 0
    for seed in range(first_seed, first_seed + sequences):
        with tempfile.TemporaryDirectory() as folder:
            sequence = Sequence(seed, Path(folder))
            try:
                sequence.run(steps)
            except AssertionError as error:
                failures += 1
                print(f"Seed {seed}: {error}", *sequence.log, sep="\n  ")
    print(f"{sequences - failures} of {sequences} sequences hold")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
