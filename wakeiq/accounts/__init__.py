"""Who is calling: access rules, sign-in links, OAuth, and the record of who changed what."""
