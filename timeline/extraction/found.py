from typing import NamedTuple

from timeline import quantities


class Found(NamedTuple):
    entity: str
    observation_type: str
    value: str
    unit: str = ""
    confidence: float = 1.0


def metric(entity: str, quantity: str, confidence: float = 1.0) -> list[Found]:
    """Nothing if the quantity cannot be read."""
    try:
        value, unit = quantities.read(quantity)
    except ValueError:
        return []
    return [Found(entity, "price" if unit in quantities.CURRENCY_CODES else "metric", value, unit, confidence)]


def version(tool: str, number: str, confidence: float = 1.0) -> Found:
    name = tool.lower()
    return Found(_USUAL_NAMES.get(name, name), "state", number, "", confidence)


_USUAL_NAMES = {
    "python3": "python",
    "nodejs": "node",
    "node.js": "node",
    "golang": "go",
    "pip3": "pip",
    "tsc": "typescript",
}
