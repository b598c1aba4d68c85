-- How far each log has been read.
CREATE TABLE sources (name TEXT PRIMARY KEY, size INTEGER, hash TEXT) WITHOUT ROWID;

CREATE TABLE records (id TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE turns (
    turn INTEGER PRIMARY KEY,
    record TEXT,
    scope TEXT,
    chat TEXT,
    at REAL,
    speaker TEXT,
    reply TEXT,
    outcome TEXT,
    start INTEGER,  -- in its thread, in tokens
    stop INTEGER
);
CREATE INDEX turns_by_chat ON turns (scope, chat);
CREATE INDEX turns_by_time ON turns (scope, at);

CREATE TABLE messages (turn INTEGER, chat TEXT, id INTEGER, text TEXT);
CREATE INDEX messages_by_turn ON messages (turn);
CREATE INDEX messages_by_id ON messages (chat, id);

-- The current thread of each conversation.
CREATE TABLE threads (
    scope TEXT,
    chat TEXT,
    first_turn INTEGER,
    length INTEGER,
    floor INTEGER,
    last_at REAL,
    PRIMARY KEY (scope, chat)
) WITHOUT ROWID;
