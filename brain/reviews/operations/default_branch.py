"""How a repository's default branch has moved, as the session-start hook reports it."""

from typing import Annotated, Any, Literal

from pydantic import Field

from brain.jobs import check_anchors
from brain.reviews import branches
from brain.reviews.branches import Commit, ListedFile, RemovedFile, UnixTime
from brain.sessions import fates
from brain.sessions.fates import MOST_AT_ONCE, Verdict
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Line
from wakeiq.api.operations import Result, operation
from wakeiq.errors import Conflict
from wakeiq.projects.operations import InRepository
from wakeiq.storage import db

_MOST_FILES = 500


class OfBranch(InRepository):
    name: Line = Field(
        description="Tells the repository from others in the project: its remote's path, or first commit."
    )


class KnownCommit(Result):
    wanted: bool = Field(description="False if the project does not exist yet, or the caller may not write.")
    commit: str = ""
    committed_at: int = 0


@operation("POST /default-branch/known")
def get_known_commit(caller: Caller, args: OfBranch) -> KnownCommit:
    """Up to which commit the files of a repository's default branch have been reported."""
    project = projects.lookup(caller, projects.for_repository(caller, args.project, args.repository).name)
    if not project or not caller.can_write:
        return KnownCommit(wanted=False)
    branch = project.default_branches.filter(repository=args.name).first()
    if not branch or not branch.committed_at:
        return KnownCommit(wanted=True)
    return KnownCommit(wanted=True, commit=branch.commit, committed_at=int(branch.committed_at.timestamp()))


class ReportBranch(OfBranch):
    commit: Commit
    committed_at: UnixTime
    known_commit: Commit | Literal[""] = Field("", description="What get_known_commit answered.")
    files: Annotated[list[ListedFile], Field(max_length=_MOST_FILES)] = Field(default_factory=list)
    removed: Annotated[list[RemovedFile], Field(max_length=_MOST_FILES)] = Field(default_factory=list)
    done: Literal["changes", "all files"] | None = Field(None, description="In the last call: what the calls listed.")


@operation("POST /default-branch", effect="adds")
def report_default_branch(caller: Caller, args: ReportBranch) -> Result:
    """Report the files that a commit has, and then those that are gone, in as many calls as that takes."""
    name = projects.for_repository(caller, args.project, args.repository).name
    with db.writing_what_can_be_redone():
        projects.lock_workspace(caller.workspace_id)
        branch, _ = projects.find(caller, name).default_branches.get_or_create(repository=args.name)
        if branch.commit != args.known_commit:
            raise Conflict("Another report came first. Ask for the known commit again.")
        branches.list_files(branch, args.commit, args.files)
        branches.remove_files(branch, args.removed)
        if args.done == "all files":
            branches.drop_unlisted(branch, args.commit)
        if args.done:
            branch.commit, branch.committed_at = args.commit, branches.moment(args.committed_at)
            branch.save(update_fields=["commit", "committed_at"])
    if args.done:
        check_anchors.enqueue()
    return Result()


class AtCommit(OfBranch):
    commit: Commit


class WorkToJudge(Result):
    work: list[dict[str, Any]]


@operation("POST /default-branch/work")
def get_work_to_judge(caller: Caller, args: AtCommit) -> WorkToJudge:
    """The caller's sessions whose work has not been looked for at this commit of the default branch."""
    project = projects.find(caller, projects.for_repository(caller, args.project, args.repository).name)
    return WorkToJudge(work=[work._asdict() for work in fates.to_judge(caller, project, args.commit)])


class ReportFates(AtCommit):
    fates: Annotated[list[Verdict], Field(max_length=MOST_AT_ONCE)]


@operation("POST /default-branch/fates", effect="adds")
def report_fates(caller: Caller, args: ReportFates) -> Result:
    """Report whether the work of the caller's sessions was merged, reverted or never merged."""
    project = projects.find(caller, projects.for_repository(caller, args.project, args.repository).name)
    fates.record(caller, project, args.commit, args.fates)
    return Result()
