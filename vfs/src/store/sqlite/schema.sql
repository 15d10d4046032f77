CREATE TABLE branches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT UNIQUE,
    parent INTEGER,
    base INTEGER NOT NULL,
    head INTEGER NOT NULL,
    next_id INTEGER NOT NULL,
    horizon INTEGER NOT NULL DEFAULT 0,
    sweeps INTEGER NOT NULL DEFAULT 0,
    lease BLOB,
    lease_until INTEGER
);
CREATE TABLE commits (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    branch INTEGER NOT NULL,
    time INTEGER NOT NULL,
    actor TEXT NOT NULL,
    token BLOB NOT NULL,
    call BLOB NOT NULL
);
CREATE TABLE changes (
    branch INTEGER,
    number INTEGER,
    parent INTEGER,
    name BLOB,
    effect INTEGER NOT NULL,
    path BLOB NOT NULL,
    PRIMARY KEY (branch, number, parent, name)
) WITHOUT ROWID;
CREATE TABLE entries (
    branch INTEGER,
    parent INTEGER,
    name BLOB,
    since INTEGER NOT NULL,
    entry BLOB,
    PRIMARY KEY (branch, parent, name)
) WITHOUT ROWID;
CREATE TABLE history (
    branch INTEGER,
    parent INTEGER,
    name BLOB,
    until INTEGER,
    since INTEGER NOT NULL,
    entry BLOB,
    PRIMARY KEY (branch, parent, name, until)
) WITHOUT ROWID;
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,
    codec INTEGER NOT NULL,
    data BLOB NOT NULL
);
CREATE TABLE signatures (
    last_chunk INTEGER PRIMARY KEY,
    first_chunk INTEGER NOT NULL,
    version INTEGER NOT NULL,
    data BLOB NOT NULL
);
