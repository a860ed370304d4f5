from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('brain', '0013_carry_over_names'),
    ]

    operations = [
        migrations.AddField(
            model_name='session',
            name='fate',
            field=models.CharField(blank=True, choices=[('merged', 'Merged'), ('not_merged', 'Not Merged'), ('reverted', 'Reverted')], max_length=10),
        ),
        migrations.AddField(
            model_name='session',
            name='fate_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='session',
            name='files_gone',
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name='session',
            name='judged_with',
            field=models.CharField(blank=True, max_length=64),
        ),
    ]
