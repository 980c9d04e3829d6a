"""A live session: record, guard, judge, reply."""
