"""The background half of a save: vectors, then inferred links and later notes. `pending` rows are the queue.

Projects take short turns, and within one a note that was saved on purpose goes first. So a new note never waits for
an import, or for a long text.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from contexts import revisions, search
from contexts.graph import inference, pairing
from contexts.models import Context, LaterNote, Origin, Passage
from wakeiq import projects
from wakeiq.config import config
from wakeiq.index import embedding, vectors
from wakeiq.jobs import background
from wakeiq.language.passages import passages
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows

_BATCH = 64
_TURN_SECONDS = 0.5

_checked_model: str | None = None


class Found(NamedTuple):
    """For a batch of contexts, by their ids."""

    batch: list[Context]
    guesses: dict[int, list[inference.Guess]]
    pairs: dict[int, list[LaterNote]]


def embedded_batches() -> Iterator[tuple[Project, list[Context]]]:
    """Embeds what waits, and yields what is then ready to be linked. A batch comes again until its links are stored.

    While a project is being embedded its batches are empty, so that the caller gets a turn too.
    """
    model = embedding.load()
    if model:
        _queue_other_models_vectors(model.name)
    pending = Context.objects.filter(pending=True)
    while waiting := projects.by_ids(pending.values_list("project_id", flat=True).distinct()):
        for project in waiting:
            if background.stopping.is_set():
                return
            own = pending.filter(project=project).defer("metadata")
            if not model:
                yield project, list(own.order_by("id")[:_BATCH])
            elif _embed_some(model, own.filter(_awaiting_vectors())):
                yield project, []
            else:
                yield project, list(own.exclude(_awaiting_vectors()).order_by("id")[:_BATCH])
    if model:
        model.rest()


def embeds_turns() -> bool:
    """A conversation goes to an embedding service only if the operator has said so."""
    return config.embedding_model != "llm" or config.llm_sessions


def _awaiting_vectors() -> Q:
    return Q(embedded_with="") if embeds_turns() else Q(embedded_with="") & ~Q(origin=Origin.CAPTURED)


def queue(context_ids: list[int]) -> None:
    """Have these embedded and linked again. Their words stay searchable meanwhile."""
    for batch in db.write_batches(context_ids):
        with db.writing():
            revisions.change(batch, pending=True, embedded_with="")
            Passage.objects.filter(context_id__in=batch).delete()


def _queue_other_models_vectors(name: str) -> None:
    global _checked_model
    if _checked_model != name:
        others = Context.objects.filter(project__deleted=False).exclude(embedded_with=name)
        if not embeds_turns():
            others = others.exclude(origin=Origin.CAPTURED, embedded_with="")
        # What simply awaits its first vector needs nothing.
        queue(list(others.exclude(pending=True, passages=None).values_list("id", flat=True)))
        _checked_model = name


def _embed_some(model: embedding.Model, pending: QuerySet[Context]) -> bool:
    """For one turn. A long text may be left half done. Returns whether there was anything to do."""
    # The queue's index gives this order: "saved" first, then the imports, and "captured" last, each newest first.
    if not (batch := list(pending.order_by("-origin", "-timestamp")[:_BATCH])):
        return False
    deadline = time.monotonic() + _TURN_SECONDS
    made: dict[int, list[Passage]] = defaultdict(list)
    finished = set()
    for some in db.batches(_passages_to_embed(batch), embedding.AT_ONCE):
        embedded = model.embed([text for _, _, text, _ in some])
        for (context, position, _, is_last), one in zip(some, embedded, strict=True):
            vector, word_bits = vectors.to_bytes(one.vector), one.word_bits.tobytes()
            made[context.id].append(Passage(context=context, position=position, vector=vector, word_bits=word_bits))
            if is_last:
                finished.add(context.id)
        if time.monotonic() > deadline or background.stopping.is_set():
            break
    with db.writing_what_can_be_redone():
        unchanged = _still_as_read([context for context in batch if context.id in made])
        first = {context_id: made[context_id][0].position for context_id in unchanged}
        for position in set(first.values()):  # another process may have been here too
            resumed = [context_id for context_id in first if first[context_id] == position]
            Passage.objects.filter(context_id__in=resumed, position__gte=position).delete()
        hot_rows.insert([passage for context_id in unchanged for passage in made[context_id]])
        revisions.change(finished.intersection(unchanged), embedded_with=model.name)
    return True


def _passages_to_embed(batch: list[Context]) -> Iterator[tuple[Context, int, str, bool]]:
    """The shortest texts first, each from where it was left. The last value says whether that ends the text."""
    done = dict(Passage.objects.filter(context__in=batch).values_list("context_id").annotate(Count("id")))
    for context in sorted(batch, key=lambda context: (context.origin != Origin.SAVED, len(context.content))):
        texts = passages(search.text_of(context))
        for position in range(done.get(context.id, 0) % len(texts), len(texts)):
            yield context, position, texts[position], position == len(texts) - 1


def find_links(project: Project, batch: list[Context], hints: dict[int, inference.Hints]) -> Found:
    found = Found(batch, {}, {})
    for context in batch:
        with search.around(project, context) as surroundings:
            found.guesses[context.id] = inference.infer(project, context, surroundings, hints.get(context.id, {}))
            found.pairs[context.id] = pairing.pairs(context, surroundings)
    return found


def store_links(found: Found) -> list[Context]:
    """Inside a transaction. Returns the contexts whose wait is over."""
    unchanged = _still_as_read(found.batch)
    inference.replace({context_id: found.guesses[context_id] for context_id in unchanged})
    done = [context for context in found.batch if context.id in unchanged]
    pairing.replace(done, [pair for context_id in unchanged for pair in found.pairs[context_id]])
    revisions.change(unchanged, pending=False)
    return done


def _still_as_read(batch: list[Context]) -> list[int]:
    """Inside a transaction: the ids of those not edited or erased while we worked. Their workspace stays locked."""
    revisions.revise(context.id for context in batch)
    now = dict(Context.objects.filter(id__in=[context.id for context in batch]).values_list("id", "text_revision"))
    return [context.id for context in batch if now.get(context.id) == context.text_revision]
