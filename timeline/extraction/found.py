from typing import NamedTuple

from timeline import quantities


class Found(NamedTuple):
    entity: str
    observation_type: str
    value: str
    unit: str = ""
    confidence: float = 1.0
    logged_at: str = ""  # the time that a log's line opens with


def metric(entity: str, quantity: str, confidence: float = 1.0) -> list[Found]:
    """Nothing if the quantity cannot be read."""
    try:
        value, unit = quantities.read(quantity)
    except ValueError:
        return []
    return [Found(entity, "price" if unit in quantities.CURRENCY_CODES else "metric", value, unit, confidence)]


def version(tool: str, number: str, confidence: float = 1.0) -> Found:
    return Found(usual_name(tool.lower()), "state", number, "", confidence)


def usual_name(name: str) -> str:
    return _USUAL_NAMES.get(name, name)


def other_names(name: str) -> list[str]:
    return [other for other, usual in _USUAL_NAMES.items() if usual == name]


_USUAL_NAMES = {
    "python3": "python",
    "nodejs": "node",
    "node.js": "node",
    "golang": "go",
    "pip3": "pip",
    "tsc": "typescript",
}
