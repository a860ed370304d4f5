"""Nominate pairs of bullets that may repeat or contradict each other, for a person or the LLM to settle."""

from collections.abc import Sequence

from django.db.models import Q

from playbooks import index, queries
from playbooks.duplicates import closeness, tfidf
from playbooks.models import Bullet, Playbook, Suggestion
from wakeiq import apart, projects
from wakeiq.config import config
from wakeiq.index import embedding, vectors
from wakeiq.index.embedding import Embedding
from wakeiq.jobs import background
from wakeiq.language import sameness
from wakeiq.storage import db
from wakeiq.text.terms import term_ids

AT_ONCE = 50  # bullets; more are examined in the background
_SHORTLIST = 8
_BATCH = 200

# By a bullet's id: others that look like it, and how much.
Nominations = dict[int, dict[int, float]]
# By the ids of a later and an earlier bullet: how alike they are.
Pairs = dict[tuple[int, int], float]


def bullets_like(playbook: Playbook, text: str) -> list[Bullet]:
    model = embedding.current(wait=True)
    meaning = embedding.embed_one(model, text) if model else None
    with index.opened(playbook) as indexed:
        found = _lookalikes(indexed, text, meaning)
    return list(playbook.bullets.live().filter(id__in=found))


def _lookalikes(indexed: index.BulletIndex, text: str, meaning: Embedding | None, but: int = 0) -> dict[int, float]:
    """The ids of the few live bullets that look like a text, by words or by meaning."""
    # A script that the model does not know makes any two texts look alike.
    vector = meaning.vector if meaning and meaning.familiarity >= 2 else None
    near = indexed.nearest(list(set(term_ids(text))), vector, _SHORTLIST, but=but)
    found = closeness.close_ones(dict(zip(near.ids.tolist(), near.cosines.tolist(), strict=True)))
    for bullet_id in near.ids[near.words > config.dedup_threshold / 2].tolist():
        by_words = indexed.tfidf_cosine(text, indexed.texts[bullet_id])
        if by_words >= config.dedup_threshold - 1e-6:
            found[bullet_id] = max(by_words, found.get(bullet_id, 0))
    return dict(sorted(found.items(), key=lambda pair: -pair[1])[: closeness.MOST_PER_BULLET])


def examine(playbook: Playbook, bullets: Sequence[Bullet], by_words: Nominations | None = None) -> list[Suggestion]:
    """Embed these bullets, and store and return the suggestions about them. Call outside any transaction."""
    model, live = embedding.current(wait=True), [bullet for bullet in bullets if not bullet.retired]
    meanings: dict[int, Embedding] = {}
    if model and live:
        meanings = dict(zip((one.id for one in live), model.embed([one.content for one in live]), strict=True))
    stored = {bullet_id: vectors.to_bytes(meaning.vector) for bullet_id, meaning in meanings.items()}
    pairs: Pairs = {}
    with index.opened(playbook) as indexed:
        live = [one for one in live if indexed.texts.get(one.id) == one.content]
        if model and indexed.model_name == model.name:
            indexed.put_vectors({one.id: stored[one.id] for one in live})
        for bullet in live:
            alike = _lookalikes(indexed, bullet.content, meanings.get(bullet.id), bullet.id)
            for other, similarity in (alike | (by_words or {}).get(bullet.id, {})).items():
                pairs[max(bullet.id, other), min(bullet.id, other)] = min(1, similarity)
    with db.writing_what_can_be_redone():  # the bullets stay pending until it has been stored
        revision = projects.next_revision(playbook.project)
        now = queries.bullets({one.id for one in bullets}.union(*pairs))
        unchanged = [one.id for one in bullets if one.id in now and now[one.id].content == one.content]
        queries.mark_examined(unchanged, revision)
        if model:
            queries.store_vectors({one: stored[one] for one in unchanged if one in stored}, model.name)
        return _suggest(pairs, {one.id: one for one in now.values() if not one.retired})


def _suggest(pairs: Pairs, live: dict[int, Bullet]) -> list[Suggestion]:
    """The open suggestions for these pairs. A background run may have made some of them a moment ago."""
    if not pairs:
        return []
    known = {(one.bullet_id, one.earlier_id): one for one in Suggestion.objects.filter(bullet_id__in=live)}
    suggestions = []
    for (later, earlier), similarity in pairs.items():
        if later in live and earlier in live:
            if not (suggestion := known.get((later, earlier))):
                kind, reason = sameness.difference(live[later].content, live[earlier].content)
                suggestion = Suggestion(kind=kind, reason=reason, similarity=round(similarity, 3))
            suggestion.bullet, suggestion.earlier = live[later], live[earlier]
            suggestions.append(suggestion)
    Suggestion.objects.bulk_create([one for one in suggestions if not one.id])
    return [one for one in suggestions if not one.dismissed]


def work_through_pending() -> None:
    waiting = Q(pending=True)
    if model := embedding.current(wait=True):
        waiting |= Q(retired=False) & ~Q(vector__embedded_with=model.name)
    queue = Bullet.objects.filter(waiting, playbook__project__deleted=False)
    for playbook in Playbook.objects.filter(id__in=queue.values("playbook_id")).select_related("project"):
        bullets = list(queue.filter(playbook=playbook).order_by("id"))
        by_words = _nominate_by_words(playbook, bullets) if len(bullets) > AT_ONCE else {}
        for batch in db.write_batches(bullets, _BATCH):
            if background.stopping.is_set():
                return
            playbook.project.refresh_from_db()
            examine(playbook, batch, by_words)


def _nominate_by_words(playbook: Playbook, bullets: list[Bullet]) -> Nominations:
    """The exact pass, which no shortlist can fool."""
    live = list(playbook.bullets.live().values_list("id", "content"))
    wanted = {bullet.id for bullet in bullets}
    rows = [row for row, (bullet_id, _) in enumerate(live) if bullet_id in wanted]
    found: Nominations = {}
    if rows:
        texts = [text for _, text in live]
        pairs = apart.call(tfidf.similar_pairs, texts, rows, config.dedup_threshold, closeness.MOST_PER_BULLET)
        for row, other, cosine in pairs:
            found.setdefault(live[row][0], {})[live[other][0]] = min(1, cosine)
    return found
