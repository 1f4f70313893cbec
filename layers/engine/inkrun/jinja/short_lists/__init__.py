"""Fails a burst's document where the template needs rows of a list that the burst has left out.

When a template compiles, `uses` finds what each list's rows are needed for, such as a total or a rank, and asks
`positions` whether a loop only lists its items. It puts the filters of `checks` on those lists, and they ask the
document's `Share` whether rows are missing. Rows that are reached through a parent show only while rendering:
`siblings` wraps them, so that they can be listed and nothing else.
"""
