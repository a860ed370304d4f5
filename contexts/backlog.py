"""The background half of a save: vectors, then inferred links. `pending` rows are the queue."""

import time
from collections import defaultdict

from contexts import revisions, search
from contexts.graph import inference
from contexts.models import Context, Passage
from wakeiq import projects
from wakeiq.index import embedding, vectors
from wakeiq.jobs import background
from wakeiq.storage import db, hot_rows
from wakeiq.text.passages import passages

_BATCH = 64
_BATCH_SECONDS = 0.5
_checked_model: str | None = None


def work_through_pending() -> None:
    model = embedding.load()
    if model:
        _queue_other_models_vectors(model.name)
    while not background.stopping.is_set():
        queue = Context.objects.filter(pending=True, project__deleted=False).order_by("id")
        if not (batch := list(queue.defer("metadata")[:_BATCH])):
            return
        if model:
            batch = _embed(model, batch)
        _infer_links(batch)


def queue(context_ids: list[int]) -> None:
    """Have these embedded and linked again. Their words stay searchable meanwhile."""
    for batch in db.write_batches(context_ids):
        with db.writing():
            revisions.change(batch, pending=True, embedded_with="")


def _queue_other_models_vectors(name: str) -> None:
    global _checked_model
    if _checked_model != name:
        queue(list(Context.objects.filter(pending=False).exclude(embedded_with=name).values_list("id", flat=True)))
        _checked_model = name


def _embed(model: embedding.Model, batch: list[Context]) -> list[Context]:
    """Embed as many as fit in a short while, and return those."""
    deadline = time.monotonic() + _BATCH_SECONDS
    made: dict[int, list[Passage]] = {}
    taken: list[Context] = []
    for context in batch:
        if taken and time.monotonic() > deadline:
            break
        taken.append(context)
        if context.embedded_with != model.name:
            made[context.id] = [
                Passage(
                    context=context,
                    position=number,
                    vector=vectors.to_bytes(one.vector),
                    word_bits=one.word_bits.tobytes(),
                )
                for number, one in enumerate(model.embed(passages(search.text_of(context))))
            ]
    with db.writing():
        unchanged = [context.id for context in _still_as_read(taken) if context.id in made]
        Passage.objects.filter(context_id__in=unchanged).delete()
        hot_rows.insert([passage for context_id in unchanged for passage in made[context_id]])
        revisions.change(unchanged, embedded_with=model.name)
    return taken


def _infer_links(batch: list[Context]) -> None:
    by_project = defaultdict(list)
    for context in batch:
        by_project[context.project_id].append(context)
    inferred = {}
    for project in projects.by_ids(by_project):
        for context in by_project[project.id]:
            inferred[context.id] = inference.infer(project, context)
    with db.writing():
        unchanged = [context.id for context in _still_as_read(batch)]
        inference.replace({context_id: inferred.get(context_id, []) for context_id in unchanged})
        revisions.change(unchanged, pending=False)


def _still_as_read(batch: list[Context]) -> list[Context]:
    """Inside a transaction: those not edited or erased while we worked. Their projects stay locked."""
    revisions.revise(context.id for context in batch)
    now = dict(Context.objects.filter(id__in=[context.id for context in batch]).values_list("id", "text_revision"))
    return [context for context in batch if now.get(context.id) == context.text_revision]
