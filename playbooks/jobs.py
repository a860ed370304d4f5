from datetime import timedelta

from playbooks.duplicates import finder, settling
from wakeiq import llm
from wakeiq.jobs.schedule import job


@job(every=timedelta(minutes=1))
def review_bullets() -> None:
    """Embeds new bullets and looks for duplicates among them. A configured LLM settles the plain ones."""
    finder.work_through_pending()
    if llm.is_configured():
        settling.settle_duplicates()
