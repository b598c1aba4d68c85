-- How far each log has been read.
CREATE TABLE sources (name TEXT PRIMARY KEY, size INTEGER, hash TEXT) WITHOUT ROWID;

CREATE TABLE records (
    id TEXT PRIMARY KEY,
    log TEXT,
    spoken_in TEXT  -- the scope of an exchange or imported message, else NULL
) WITHOUT ROWID;
CREATE INDEX records_by_scope ON records (spoken_in);

-- With these two, /forget knows exactly which logs it has to read.
CREATE TABLE edits (log TEXT, record TEXT, chat TEXT, number INTEGER, PRIMARY KEY (log, record));
CREATE TABLE irregular (log TEXT PRIMARY KEY) WITHOUT ROWID;  -- has a line that `records` lacks

-- What each entry of a notebook was drawn from. Its words are on a shelf, with the messages.
CREATE TABLE drawn (source TEXT, note TEXT, PRIMARY KEY (source, note)) WITHOUT ROWID;

CREATE TABLE turns (
    turn INTEGER PRIMARY KEY AUTOINCREMENT,  -- a thread may start at one that was erased
    record TEXT,
    scope TEXT,
    chat TEXT,
    at REAL,
    outcome TEXT,
    start INTEGER,  -- in its thread, in tokens
    stop INTEGER,
    asked INTEGER,  -- 0 if the bot spoke first
    tier TEXT,
    handling TEXT  -- JSON
);
CREATE INDEX turns_by_time ON turns (scope, at) WHERE asked;
CREATE INDEX turns_by_chat ON turns (scope, chat);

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

-- A shelf is a range of places. Each scope has one for recall, and one that only /forget sees.
CREATE TABLE shelves (shelf INTEGER PRIMARY KEY, scope TEXT, hidden INTEGER, UNIQUE (scope, hidden));
CREATE TABLE speakers (shelf INTEGER, name TEXT, PRIMARY KEY (shelf, name)) WITHOUT ROWID;
CREATE TABLE days (
    shelf INTEGER,
    day INTEGER,
    first INTEGER,  -- place
    last INTEGER,
    PRIMARY KEY (shelf, day)
) WITHOUT ROWID;

CREATE TABLE messages (
    place INTEGER PRIMARY KEY,
    record TEXT,
    chat TEXT,
    number INTEGER,  -- in its chat, if it can still be edited
    at REAL,
    speaker TEXT,  -- NULL for the bot
    size INTEGER,
    text TEXT,
    own TEXT  -- the person's own words, where the text is more than those
);
CREATE INDEX messages_by_record ON messages (record);
CREATE INDEX messages_by_number ON messages (chat, number) WHERE number IS NOT NULL;
CREATE INDEX messages_by_time ON messages (place >> 32, at);

-- Which places hold a term. The terms are made in Python; this only splits them at spaces.
CREATE VIRTUAL TABLE postings USING fts5(
    terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '_'"
);
