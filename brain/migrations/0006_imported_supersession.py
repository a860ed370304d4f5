from django.db import migrations


def mark(apps, schema_editor):
    """So that importing again takes back a supersession that its source never stated."""
    from_files = ('notes', 'adr')
    apps.get_model('contexts', 'Link').objects.filter(
        kind='supersedes',
        context__origin='imported',
        context__source__in=from_files,
        context__edited_at=None,
        target__origin='imported',
        target__source__in=from_files,
    ).update(reason='stated in its source')


class Migration(migrations.Migration):

    dependencies = [
        ('brain', '0005_sessions'),
        ('contexts', '0002_origin_and_digests'),
    ]

    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
