"""A context's id as it stands in running text."""

import re

CONTEXT_ID = re.compile(r"\bctx_[a-z2-7]{12}\b")
