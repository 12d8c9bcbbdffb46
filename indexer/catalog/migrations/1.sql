-- Paths are BLOBs (os.fsencode), since a file name need not be text.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE folders (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE);

-- A row outlives its files, so that what people entered is there if the photo returns.
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    content BLOB NOT NULL UNIQUE,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    size INTEGER NOT NULL,
    notes TEXT NOT NULL DEFAULT '',  -- one a line
    hidden INTEGER NOT NULL DEFAULT 0,
    vanished REAL,                   -- when its last file went; NULL while it has one
    last_path BLOB                   -- where that file was
);
CREATE INDEX photos_by_size ON photos (size);
CREATE INDEX photos_vanished ON photos (vanished) WHERE vanished IS NOT NULL;
CREATE INDEX photos_hidden ON photos (hidden) WHERE hidden;

CREATE TABLE files (
    folder_id INTEGER NOT NULL REFERENCES folders,
    path BLOB NOT NULL,
    photo_id INTEGER NOT NULL REFERENCES photos,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    sidecars INTEGER NOT NULL,
    metadata TEXT NOT NULL,          -- of each copy, since each may have sidecars of its own
    PRIMARY KEY (folder_id, path)
) WITHOUT ROWID;
CREATE INDEX files_by_photo ON files (photo_id);

CREATE TABLE problems (
    folder_id INTEGER NOT NULL REFERENCES folders,
    path BLOB NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('failed', 'skipped')),
    reason TEXT NOT NULL,
    attempt TEXT,                    -- the file is tried again when this differs; NULL: on every run
    PRIMARY KEY (folder_id, path)
) WITHOUT ROWID;

CREATE TABLE codebooks (key TEXT PRIMARY KEY, data BLOB NOT NULL);

-- A record is never updated, only replaced, so whatever has read up to a serial has missed nothing.
CREATE TABLE features (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    photo_id INTEGER NOT NULL REFERENCES photos,
    codebook TEXT NOT NULL REFERENCES codebooks,
    data BLOB NOT NULL,
    UNIQUE (photo_id, codebook)
);
CREATE INDEX features_in_order ON features (codebook);

CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    origin TEXT NOT NULL CHECK (origin IN ('installed', 'learned', 'taught')),
    kind TEXT NOT NULL,
    codebook TEXT NOT NULL REFERENCES codebooks,
    names TEXT NOT NULL,
    version INTEGER NOT NULL DEFAULT 1,
    tagged_through INTEGER NOT NULL DEFAULT 0  -- a serial of features
);
CREATE TABLE model_files (
    model_id INTEGER PRIMARY KEY REFERENCES models ON DELETE CASCADE,
    data BLOB NOT NULL
);

-- One row holds all that a model says of a photo: JSON, [[name, score, source, box, regions], ...].
CREATE TABLE tags (
    photo_id INTEGER NOT NULL REFERENCES photos,
    model_id INTEGER NOT NULL,
    tags TEXT NOT NULL,
    PRIMARY KEY (photo_id, model_id)
) WITHOUT ROWID;

-- Where two rows come to mean one tag, the later one counts.
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo_id INTEGER NOT NULL REFERENCES photos,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    verdict INTEGER NOT NULL,
    mask BLOB,                       -- pixels, not region numbers, so that it outlives the segmentation
    UNIQUE (photo_id, key)
);
CREATE INDEX corrections_by_key ON corrections (key);

CREATE TABLE tag_edits (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    renamed TEXT,
    hidden INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

CREATE TABLE undo (token INTEGER PRIMARY KEY AUTOINCREMENT, earlier TEXT NOT NULL);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'running',
    holder TEXT NOT NULL,
    started REAL NOT NULL,
    finished REAL,
    stage TEXT NOT NULL DEFAULT 'Starting',
    done INTEGER NOT NULL DEFAULT 0,
    total INTEGER NOT NULL DEFAULT 0,
    rate REAL NOT NULL DEFAULT 0,
    counts TEXT NOT NULL DEFAULT '{}',
    error TEXT,
    cancel INTEGER NOT NULL DEFAULT 0
);

-- The change log holds each photo once, at its latest change.
CREATE TABLE changes (seq INTEGER PRIMARY KEY AUTOINCREMENT, photo_id INTEGER NOT NULL UNIQUE);
