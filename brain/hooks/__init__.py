"""What an agent's hooks call, and how they are doing."""
