"""Work that runs off a request: the schedule, its threads, and upkeep."""
