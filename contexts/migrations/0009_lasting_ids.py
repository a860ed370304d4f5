from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('contexts', '0008_links_not_inferred'),
    ]

    operations = [
        migrations.AddField(
            model_name='context',
            name='cue',
            field=models.CharField(blank=True, choices=[('rejection', 'Rejection'), ('interruption', 'Interruption'), ('pasted', 'Pasted')], max_length=12),
        ),
        migrations.AddField(
            model_name='context',
            name='rewound',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='context',
            name='turn_key',
            field=models.CharField(blank=True, max_length=32),
        ),
    ]
