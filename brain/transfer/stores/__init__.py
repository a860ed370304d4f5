"""Store what a source yields, once each however often it is imported."""
