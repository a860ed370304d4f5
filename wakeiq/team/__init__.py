"""Managing a workspace's members and their tokens."""
