from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("timeline", "0003_carry_over_first_release")]

    operations = [
        migrations.RemoveField(
            model_name='entity',
            name='examined_state',
        ),
        migrations.RemoveField(
            model_name='message',
            name='body',
        ),
        migrations.RemoveField(
            model_name='message',
            name='title',
        ),
    ]
