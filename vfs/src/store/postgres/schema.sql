CREATE TABLE wentle_format (version bigint NOT NULL);
CREATE SEQUENCE branch_ids;
CREATE SEQUENCE commit_numbers;
CREATE SEQUENCE chunk_ids;
CREATE TABLE branches (
    id bigint PRIMARY KEY DEFAULT nextval('branch_ids'),
    name bytea UNIQUE,
    parent bigint,
    base bigint NOT NULL,
    head bigint NOT NULL,
    next_id bigint NOT NULL,
    horizon bigint NOT NULL DEFAULT 0,
    sweeps bigint NOT NULL DEFAULT 0,
    lease bytea,
    lease_until bigint
) WITH (fillfactor = 50);
CREATE TABLE commits (
    number bigint DEFAULT nextval('commit_numbers'),
    branch bigint,
    time bigint NOT NULL,
    actor bytea NOT NULL,
    token bytea NOT NULL,
    call bytea NOT NULL,
    PRIMARY KEY (branch, number)
);
CREATE INDEX ON commits USING hash (number);
CREATE TABLE changes (
    branch bigint,
    number bigint,
    parent bigint,
    name bytea,
    effect bigint NOT NULL,
    path bytea NOT NULL,
    PRIMARY KEY (branch, number, parent, name)
);
CREATE TABLE entries (
    branch bigint,
    parent bigint,
    name bytea,
    since bigint NOT NULL,
    entry bytea,
    PRIMARY KEY (branch, parent, name)
) WITH (fillfactor = 90);
CREATE TABLE history (
    branch bigint,
    parent bigint,
    name bytea,
    until bigint,
    since bigint NOT NULL,
    entry bytea,
    PRIMARY KEY (branch, parent, name, until)
);
CREATE TABLE chunks (
    id bigint PRIMARY KEY,
    hash bytea NOT NULL,
    codec bigint NOT NULL,
    data bytea NOT NULL
);
-- Not unique: a unique index would make a writer wait for another that is storing the same chunk.
CREATE INDEX ON chunks (hash);
-- Without compression, a part of a chunk can be read without the rest.
ALTER TABLE chunks ALTER data SET STORAGE EXTERNAL;
CREATE TABLE signatures (
    last_chunk bigint PRIMARY KEY,
    first_chunk bigint NOT NULL,
    version bigint NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE signatures ALTER data SET STORAGE EXTERNAL;
