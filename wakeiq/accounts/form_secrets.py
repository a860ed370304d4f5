"""Secrets that a form makes. Sent again, by a double click or a reload, the form gives the same one and makes none."""

import secrets

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from wakeiq.accounts.access import Caller, digest
from wakeiq.errors import Conflict
from wakeiq.models import UsedForm


def new_key() -> str:
    """For a hidden field, anew each time that the form is drawn."""
    return secrets.token_hex(24)


def secret_for(caller: Caller, form_key: str, *choices: object) -> str:
    """Working it out takes both the form's key, which is never stored, and the server's secret."""
    given = ascii((caller.member_id, form_key or new_key(), choices))
    return salted_hmac(__name__, given, algorithm="sha256").hexdigest()[:48]


def is_repeat(secret: str, made: QuerySet) -> bool:
    """Call inside the transaction that stores the secret's digest among `made`."""
    if UsedForm.objects.get_or_create(digest=digest(secret))[1]:
        return False
    if made.filter(digest=digest(secret)).exists():
        return True
    raise Conflict(
        "This form was sent before, and what it made has since been used or revoked. Send it again for a new one."
    )
