"""Nominate pairs of bullets that may repeat or contradict each other, for a person or the LLM to settle."""

from collections.abc import Sequence

import numpy as np
from django.db.models import Q, QuerySet

from playbooks import index
from playbooks.duplicates import tfidf
from playbooks.models import Bullet, Playbook, Suggestion
from wakeiq import projects
from wakeiq.config import config
from wakeiq.index import embedding, vectors
from wakeiq.jobs import background
from wakeiq.storage import db, hot_rows
from wakeiq.text import sameness
from wakeiq.text.terms import term_ids

AT_ONCE = 50  # bullets; more are examined in the background
_CLOSE_MEANING = 0.74
_MOST_PER_BULLET = 3
_SHORTLIST = 8
_BATCH = 200

# By a bullet's id: others that look like it, and how much.
Nominations = dict[int, dict[int, float]]


def open_suggestions(playbook: Playbook) -> QuerySet[Suggestion]:
    live = Suggestion.objects.filter(bullet__playbook=playbook, bullet__retired=False, earlier__retired=False)
    return live.filter(dismissed=False).select_related("bullet", "earlier").order_by("kind", "-similarity", "id")


def lookalikes(
    bullets: index.BulletIndex, text: str, vector: np.ndarray | None, but: int | None = None
) -> dict[int, float]:
    """The ids of the few live bullets that look like a text, by words or by meaning."""
    found = {}
    near = bullets.nearest(list(set(term_ids(text))), vector, _SHORTLIST, but=but or 0)
    for bullet_id, share, cosine in zip(near.ids.tolist(), near.words.tolist(), near.cosines.tolist(), strict=True):
        by_words = bullets.tfidf_cosine(text, bullets.texts[bullet_id]) if share > config.dedup_threshold / 2 else 0
        if cosine >= _CLOSE_MEANING or by_words >= config.dedup_threshold - 1e-6:
            found[bullet_id] = min(1, max(cosine, by_words))
    return dict(sorted(found.items(), key=lambda pair: -pair[1])[:_MOST_PER_BULLET])


def examine(playbook: Playbook, bullets: Sequence[Bullet], by_words: Nominations | None = None) -> list[Suggestion]:
    """Embed these bullets, and store and return the suggestions about them. Call outside any transaction."""
    model, live = embedding.current(wait=True), [bullet for bullet in bullets if not bullet.retired]
    made = (
        dict(zip((one.id for one in live), model.embed([one.content for one in live]), strict=True))
        if model and live
        else {}
    )
    stored = {bullet_id: vectors.to_bytes(one.vector) for bullet_id, one in made.items()}
    pairs: dict[tuple[int, int], float] = {}
    with index.opened(playbook) as held:
        live = [one for one in live if held.texts.get(one.id) == one.content]
        if model and held.model_name == model.name:
            held.put_vectors({one.id: stored[one.id] for one in live})
        for bullet in live:
            # A script that the model does not know makes any two texts look alike.
            vector = made[bullet.id].vector if bullet.id in made and made[bullet.id].familiarity >= 2 else None
            alike = lookalikes(held, bullet.content, vector, bullet.id) | (by_words or {}).get(bullet.id, {})
            pairs |= {(max(bullet.id, other), min(bullet.id, other)): similarity for other, similarity in alike.items()}
    with db.writing_what_can_be_redone():  # the bullets stay pending until it has been stored
        return _store(playbook, bullets, pairs, stored, model.name if model else "")


def _store(
    playbook: Playbook,
    bullets: Sequence[Bullet],
    pairs: dict[tuple[int, int], float],
    stored: dict[int, bytes],
    model_name: str,
) -> list[Suggestion]:
    revision = projects.next_revision(playbook.project)
    involved = {one.id for one in bullets}.union(*pairs)
    now = {one.id: one for one in hot_rows.select(Bullet, f"id IN {db.numbers(involved)}")}
    unchanged = [one.id for one in bullets if one.id in now and now[one.id].content == one.content]
    db.run(
        f"UPDATE playbooks_bullet SET pending = FALSE, revision = %s WHERE id IN {db.numbers(unchanged)}", [revision]
    )
    db.run_many(
        """INSERT INTO playbooks_bulletvector (bullet_id, embedded_with, vector) VALUES (%s, %s, %s)
        ON CONFLICT (bullet_id) DO UPDATE SET embedded_with = excluded.embedded_with, vector = excluded.vector""",
        [(one, model_name, stored[one]) for one in unchanged if one in stored],
    )
    known = set(
        db.rows(f"SELECT bullet_id, earlier_id FROM playbooks_suggestion WHERE bullet_id IN {db.numbers(involved)}")
    )
    suggestions = []
    for (later, earlier), similarity in pairs.items():
        if later in now and earlier in now and (later, earlier) not in known:
            kind, reason = sameness.difference(now[later].content, now[earlier].content)
            suggestions.append(
                Suggestion(
                    bullet=now[later], earlier=now[earlier], kind=kind, reason=reason, similarity=round(similarity, 3)
                )
            )
    hot_rows.insert(suggestions)
    return suggestions


def work_through_pending() -> None:
    waiting = Q(pending=True)
    if model := embedding.current(wait=True):
        waiting |= Q(retired=False) & ~Q(vector__embedded_with=model.name)
    queue = Bullet.objects.filter(waiting, playbook__project__deleted=False)
    for playbook in Playbook.objects.filter(id__in=set(queue.values_list("playbook_id", flat=True))).select_related(
        "project"
    ):
        bullets = list(queue.filter(playbook=playbook).order_by("id"))
        by_words = _nominate_by_words(playbook, bullets) if len(bullets) > AT_ONCE else {}
        for batch in db.write_batches(bullets, _BATCH):
            if background.stopping.is_set():
                return
            playbook.project.refresh_from_db()
            examine(playbook, batch, by_words)


def _nominate_by_words(playbook: Playbook, bullets: list[Bullet]) -> Nominations:
    """The exact pass, which no shortlist can fool."""
    live = list(playbook.bullets.filter(retired=False).values_list("id", "content"))
    wanted = {bullet.id for bullet in bullets}
    rows = [row for row, (bullet_id, _) in enumerate(live) if bullet_id in wanted]
    found: Nominations = {}
    if rows:
        for row, other, cosine in tfidf.similar_pairs(
            [text for _, text in live], rows, config.dedup_threshold, _MOST_PER_BULLET
        ):
            found.setdefault(live[row][0], {})[live[other][0]] = min(1, cosine)
    return found
