from datetime import timedelta

from django.db import migrations
from django.db.models import Max, OuterRef, Subquery
from django.utils import timezone


def date_the_mutes(apps, schema_editor):
    """When an entity was muted was not kept. It was after its last alert."""
    entities = apps.get_model("timeline", "Entity").objects
    alerted = entities.filter(muted=True).annotate(last=Max("alerts__observed_at")).exclude(last=None)
    for entity_id, last in list(alerted.values_list("id", "last")):
        entities.filter(id=entity_id).update(mute_switches=[last.timestamp() + 0.001])


def keep_the_jobs_place(apps, schema_editor):
    recent = apps.get_model("timeline", "Observation").objects.filter(observed_at__gte=timezone.now() - timedelta(2))
    fresh = recent.filter(entity=OuterRef("id"), id__gt=OuterRef("examined_id"), late=False).order_by("observed_at")
    entities = apps.get_model("timeline", "Entity").objects.filter(merged_into=None)
    entities.update(examine_from=Subquery(fresh.values("observed_at")[:1]))


class Migration(migrations.Migration):
    dependencies = [("timeline", "0005_alerts_follow_the_history")]

    operations = [
        migrations.RunPython(date_the_mutes, migrations.RunPython.noop),
        migrations.RunPython(keep_the_jobs_place, migrations.RunPython.noop),
    ]
