"""The stated limits. Past one, a call is refused and nothing is stored."""

from wakeiq_client import shared

BODY_BYTES = 4 * 2**20
IMPORT_BYTES = 2 * 2**30
CONTENT_BYTES = 2**20
QUERY_CHARS = 8_000
REPLY_CHARS = shared.REPLY_CHARS
NAME_CHARS = shared.NAME_CHARS
LINE_CHARS = 1_000
RATIONALE_CHARS = 8_000
BULLET_CHARS = 8_000
LIST_ITEMS = 100
METADATA_BYTES = 64 * 2**10
METADATA_LEVELS = 20
CONTEXT_BATCH = 1_000
BATCH = 10_000  # observations or deltas
RESULTS = 100
UPLOAD_FILES = 500
