from django.db import migrations, models
from django.db.models.functions import Substr

ORIGINS = {'git': 'commit', 'changelog': 'changelog', 'rules': 'rules', 'notes': 'document', 'adr': 'document'}


def give_each_meaning_a_column(apps, schema_editor):
    contexts = apps.get_model('contexts', 'Context').objects
    for source, origin in ORIGINS.items():
        contexts.filter(origin='imported', source=source).update(origin=origin)
    contexts.filter(origin='captured', source='compaction').update(cue='summary')
    failed = contexts.filter(enrichment__startswith='failed: ')
    failed.update(enrichment_error=Substr('enrichment', len('failed: ') + 1), enrichment='failed')


class Migration(migrations.Migration):

    dependencies = [
        ('brain', '0006_imported_supersession'),  # it knows only one origin for imports
        ('contexts', '0010_earlier_holds'),
    ]

    operations = [
        migrations.AddField(
            model_name='context',
            name='enrichment_error',
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AlterField(
            model_name='context',
            name='cue',
            field=models.CharField(blank=True, choices=[('rejection', 'Rejection'), ('interruption', 'Interruption'), ('pasted', 'Pasted'), ('summary', 'Summary')], max_length=12),
        ),
        migrations.AlterField(
            model_name='context',
            name='enrichment',
            field=models.CharField(blank=True, choices=[('pending', 'Pending'), ('done', 'Done'), ('failed', 'Failed')], max_length=200),
        ),
        migrations.AlterField(
            model_name='context',
            name='origin',
            field=models.CharField(choices=[('saved', 'Saved'), ('captured', 'Captured'), ('commit', 'Commit'), ('changelog', 'Changelog'), ('rules', 'Rules'), ('document', 'Document'), ('imported', 'Imported')], default='saved', max_length=10),
        ),
        migrations.RunPython(give_each_meaning_a_column),
    ]
