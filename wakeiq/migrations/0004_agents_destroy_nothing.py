from django.db import migrations

# `wakeiq connect` names a token after its client, and the bridge names its own `local`.
MADE_FOR_AGENTS = ("claude-code", "codex", "cursor", "vscode", "gemini", "claude-desktop", "local")


def take_the_right_to_destroy(apps, schema_editor):
    apps.get_model("wakeiq", "Token").objects.filter(name__in=MADE_FOR_AGENTS).update(can_destroy=False)


class Migration(migrations.Migration):
    dependencies = [("wakeiq", "0003_checkouts_and_rights")]

    operations = [migrations.RunPython(take_the_right_to_destroy, migrations.RunPython.noop)]
