"""Work that runs off a request: the schedule, its threads, and writes that may wait a second."""
