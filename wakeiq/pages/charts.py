"""A Plotly figure as plain data. static/charts.js draws it in the page's colours."""

from dataclasses import dataclass, field
from html import escape
from typing import Any


@dataclass(frozen=True)
class Figure:
    label: str
    traces: list[dict[str, Any]]
    layout: dict[str, Any] = field(default_factory=dict)
    height: int = 220

    @property
    def spec(self) -> dict[str, Any]:
        return {"data": self.traces, "layout": self.layout}


def plain(text: str) -> str:
    """Users' text for a label: Plotly reads tags and %{templates} in them."""
    return escape(text, quote=False).replace("%{", "%\u200b{")
