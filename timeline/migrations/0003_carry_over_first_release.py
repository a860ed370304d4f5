import re

from django.db import migrations

from timeline.models import KEPT_FROM_FIRST_RELEASE


def keep_events_and_imports(apps, schema_editor):
    apps.get_model("timeline", "Observation").objects.filter(KEPT_FROM_FIRST_RELEASE).update(expires_at=None)


def link_messages_to_their_alerts(apps, schema_editor):
    queued = apps.get_model("timeline", "Alert").objects.filter(delivery="queued")
    for message in apps.get_model("timeline", "Message").objects.all():
        texts = [line.partition("] ")[2] for line in message.body.splitlines()]
        own = queued.filter(entity__project__workspace=message.workspace_id, raised_at__lte=message.created_at)
        newest_by_text = dict(own.filter(text__in=texts).order_by("id").values_list("text", "id"))
        message.alerts.set(newest_by_text.values())


def put_alerts_in_the_past(apps, schema_editor):
    """They said "is now" and counted contexts to review, which stops being true."""
    following = {}
    for alert in list(apps.get_model("timeline", "Alert").objects.select_related("entity").order_by("-observed_at")):
        entity = alert.entity
        if alert.reason == "premise":
            alert.text = re.sub(r": [\d,]+ contexts? to review$", "", alert.text)
            alert.text = alert.text.replace(" is now ", " became ", 1).replace(", which breaks ", ", which broke ", 1)
        if alert.reason == "rule":
            name, _, rest = alert.text.rpartition(" is ")
            alert.text, alert.rule = f"{name} reached {rest}", rest.rpartition(", ")[2]
        then = entity.observations.filter(observed_at=alert.observed_at, retracted=False).order_by("id").last()
        alert.number = then and then.number
        if alert.number and alert.change_pct and alert.change_pct > -100:
            alert.baseline = alert.number / (1 + alert.change_pct / 100)
        is_over = alert.rule != entity.examined_state if alert.rule else entity.type == "state"
        if is_over and entity.changed_at and entity.changed_at > alert.observed_at:
            alert.ended_at = following.get(entity.id, entity.changed_at)
        following[entity.id] = alert.observed_at
        alert.save()


class Migration(migrations.Migration):
    dependencies = [("timeline", "0002_alerts_that_end_and_kept_observations")]

    operations = [
        migrations.RunPython(keep_events_and_imports, migrations.RunPython.noop),
        migrations.RunPython(link_messages_to_their_alerts, migrations.RunPython.noop),
        migrations.RunPython(put_alerts_in_the_past, migrations.RunPython.noop),
    ]
