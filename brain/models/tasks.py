"""A released migration names this function by this module, so it stays here."""

import secrets


def new_task_id() -> str:
    return f"task_{secrets.token_hex(6)}"
