"""Operations word their messages for agents. This gives one as a person on a page reads it."""

import re

from wakeiq.errors import on_a_page

_CODE = re.compile(r"`([^`]*)`")


def for_people(message: object) -> str:
    return _CODE.sub(r"“\1”", on_a_page(message))
