import django.db.models.deletion
import django.utils.timezone
import wakeiq.models
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('wakeiq', '0004_agents_destroy_nothing'),
    ]

    operations = [
        migrations.AddField(
            model_name='member',
            name='lasting_ids',
            field=models.JSONField(default=wakeiq.models.new_lasting_ids),
        ),
        migrations.AddField(
            model_name='project',
            name='is_listed',
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name='project',
            name='lasting_ids',
            field=models.JSONField(default=wakeiq.models.new_lasting_ids),
        ),
        migrations.AddField(
            model_name='projectname',
            name='part',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='workspace',
            name='names_in_erasures',
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.CreateModel(
            name='FormerMember',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('role', models.CharField(choices=[('owner', 'Owner'), ('editor', 'Editor'), ('viewer', 'Viewer')], max_length=10)),
                ('lasting_ids', models.JSONField(default=wakeiq.models.new_lasting_ids)),
                ('removed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='wakeiq.workspace')),
            ],
        ),
    ]
