"""Who is calling: access rules, tokens, members, OAuth, and the record of who changed what."""
