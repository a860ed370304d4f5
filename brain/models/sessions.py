"""A released migration names this function by this module, so it stays here."""

import secrets


def new_session_id() -> str:
    return f"ses_{secrets.token_hex(6)}"
