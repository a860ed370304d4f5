"""Which contexts need review, and why.

`premises` judges what contexts rest on, `causes` words what is wrong at one context, `spread` hands that down its
links, and `flags` stores the outcome. Saves and edits come in through `changes`, and `past` tells earlier times.
`queue` lists the flags, with all else that waits for a person, and settles them.
"""
