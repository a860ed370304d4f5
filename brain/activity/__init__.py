"""What sessions add up to: when they ran, which files they changed, and how their tests went."""
