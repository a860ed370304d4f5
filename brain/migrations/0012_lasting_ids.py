from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('brain', '0011_review_queue'),
        ('wakeiq', '0005_lasting_ids'),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name='session',
            name='session_label',
        ),
        migrations.AddField(
            model_name='sharing',
            name='part',
            field=models.TextField(blank=True),
        ),
        migrations.AddIndex(
            model_name='session',
            index=models.Index(fields=['label', 'project'], name='session_by_label'),
        ),
    ]
