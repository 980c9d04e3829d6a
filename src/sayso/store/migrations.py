"""The store's layout. `user_version` counts the steps that a file has had: add a step, and never change one."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE sessions (
            key INTEGER PRIMARY KEY,
            host TEXT NOT NULL,
            id TEXT NOT NULL,
            root TEXT NOT NULL,
            transcript TEXT NOT NULL,
            count INTEGER NOT NULL DEFAULT 0,
            link BLOB NOT NULL,                 -- of event number `count`
            last INTEGER NOT NULL DEFAULT 0,    -- the `seq` of that event
            dropped INTEGER NOT NULL DEFAULT 0, -- gc took the bodies up to this number
            UNIQUE (id, host)
        )""",
        """CREATE TABLE events (
            seq INTEGER PRIMARY KEY,
            session INTEGER NOT NULL,
            number INTEGER NOT NULL,
            at INTEGER NOT NULL,
            is_gap INTEGER NOT NULL,
            digest BLOB NOT NULL,
            body BLOB,
            UNIQUE (session, number)
        )""",
        "CREATE INDEX gaps ON events (seq) WHERE is_gap",
        """CREATE TABLE checkpoints (
            session INTEGER PRIMARY KEY,
            count INTEGER NOT NULL,
            version TEXT NOT NULL,
            state BLOB NOT NULL
        )""",
        """CREATE TABLE receipts (
            seq INTEGER PRIMARY KEY,
            id TEXT NOT NULL,
            kind TEXT NOT NULL,
            host TEXT NOT NULL,
            session TEXT NOT NULL,
            project TEXT NOT NULL,
            label TEXT NOT NULL,
            flagged INTEGER NOT NULL,
            at REAL NOT NULL,
            envelope BLOB NOT NULL
        )""",
        "CREATE INDEX receipts_by_id ON receipts (id)",
        "CREATE INDEX receipts_by_label ON receipts (kind, project, label)",
        "CREATE TABLE reviews (seq INTEGER PRIMARY KEY, receipt TEXT NOT NULL, body BLOB NOT NULL)",
        "CREATE INDEX reviews_by_receipt ON reviews (receipt)",
        "CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    ),
)
