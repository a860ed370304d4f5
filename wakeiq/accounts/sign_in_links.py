"""Links that sign a member in once. Only their hashes are stored."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from wakeiq.accounts.access import digest
from wakeiq.models import SignInLink
from wakeiq.storage import db

LIFE = timedelta(hours=1)


def create(user: User, life: timedelta = LIFE) -> str:
    """The link's path. It is spelled out, since loading the URLs would slow `wakeiq login`."""
    secret = secrets.token_urlsafe(24)
    with db.writing():
        SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
        SignInLink.objects.create(user=user, digest=digest(secret), expires_at=timezone.now() + life)
    return f"/login/{secret}"


def redeem(secret: str) -> User | None:
    live = SignInLink.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
    with db.writing():
        link = live.filter(digest=digest(secret)).first()
        return link.user if link and link.delete()[0] else None
