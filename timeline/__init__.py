"""The world timeline: entities, their observed values, changes and alerts."""
