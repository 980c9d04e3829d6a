"""The limit on data with no fixed shape. Python's own limit on recursion differs from version to version."""

MAX_DEPTH = 100


def is_too_deep(level: list[object]) -> bool:
    """Whether any of these values nests its lists and tables `MAX_DEPTH` deep."""
    for _ in range(MAX_DEPTH):
        holders = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        if not holders:
            return False
        level = [item for holder in holders for item in holder]
    return True
