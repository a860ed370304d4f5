from django.db import migrations


def pack_again(apps, schema_editor):
    """Terms are a cache of the text, so whatever form the running code has is the right one."""
    from contexts.search import packed_terms
    from timeline.entities import keywords

    contexts, entities = apps.get_model('contexts', 'Context').objects, apps.get_model('timeline', 'Entity').objects
    context_ids = list(contexts.values_list('id', flat=True))
    update = 'UPDATE contexts_context SET terms = %s, pending = %s WHERE id = %s'
    with schema_editor.connection.cursor() as cursor:
        for start in range(0, len(context_ids), 200):
            batch = contexts.filter(id__in=context_ids[start:start + 200]).defer('terms', 'metadata')
            # Pending, so that each gets its later notes.
            cursor.executemany(update, [(packed_terms(context), True, context.id) for context in batch])
    for entity_id, name in list(entities.values_list('id', 'name')):
        first, last = keywords(name)
        entities.filter(id=entity_id).update(first_keyword=first, last_keyword=last)


class Migration(migrations.Migration):

    dependencies = [
        ('brain', '0008_anchors'),
        ('contexts', '0006_caveat'),
        ('timeline', '0004_drop_stored_wordings'),
    ]

    operations = [migrations.RunPython(pack_again, migrations.RunPython.noop)]
