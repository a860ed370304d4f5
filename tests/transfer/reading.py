"""What an agent finds after an import."""


def cards(agent, **arguments):
    return {card["summary"]: card for card in agent.load_context(limit=100, **arguments)["contexts"]}


def opened(agent, start):
    """The one current context whose summary starts so."""
    (found,) = [card["id"] for summary, card in cards(agent).items() if summary.startswith(start)]
    return agent.get_context(snapshot_id=found)


def linked(agent, start, kind):
    return {one["summary"] for one in opened(agent, start)[kind]}


def values(agent, entity):
    """Oldest first."""
    return [one["value"] for one in reversed(agent.get_entity_history(entity=entity)["observations"])]
