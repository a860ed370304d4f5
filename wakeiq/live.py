"""Tell open pages that a project has changed. The message holds no data: pages fetch for themselves."""

import asyncio
from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from channels.layers import get_channel_layer
from django.http import QueryDict

from wakeiq import queries
from wakeiq.accounts.access import caller_for_user
from wakeiq.jobs import background
from wakeiq.models import Project
from wakeiq.storage import threads

# A burst of changes makes one message.
_GATHER_SECONDS = 0.5
_loop: asyncio.AbstractEventLoop | None = None


def attach(loop: asyncio.AbstractEventLoop | None) -> None:
    global _loop
    _loop = loop


def edition(workspace_id: int) -> str:
    """Differs after any change. A page is drawn with it, so that its socket can tell what it missed."""
    count, revisions = queries.count_projects_and_revisions(workspace_id)
    return f"{count}.{revisions}"


def announce(project: Project) -> None:
    background.soon(_GATHER_SECONDS, _send, project.workspace_id, project.name if project.is_listed else None)


def _send(workspace_id: int, project_name: str | None) -> None:
    if _loop:
        message = {"type": "changed", "project": project_name}
        # The in-memory layer belongs to the server's loop.
        asyncio.run_coroutine_threadsafe(get_channel_layer().group_send(_group(workspace_id), message), _loop)


def _group(workspace_id: int) -> str:
    return f"workspace.{workspace_id}"


class PageSocket(AsyncJsonWebsocketConsumer):
    async def connect(self) -> None:
        if not (caller := await threads.in_thread(caller_for_user, self.scope["user"])):
            return await self.close()
        self.groups = [_group(caller.workspace_id)]
        await self.channel_layer.group_add(self.groups[0], self.channel_name)
        await self.accept()
        drawn = QueryDict(self.scope["query_string"]).get("edition")
        if drawn and drawn != await threads.in_thread(edition, caller.workspace_id):
            await self.send_json({"project": None})
        return None

    async def receive(self, *arguments: Any, **named: Any) -> None:
        """Pages only listen."""

    async def changed(self, message: dict[str, Any]) -> None:
        if await threads.in_thread(caller_for_user, self.scope["user"]):
            await self.send_json({"project": message["project"]})
        else:  # removed from the workspace since the page was opened
            await self.close()
