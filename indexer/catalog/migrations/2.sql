-- Analysers ---------------------------------------------------------------------------------------------------

-- Each version of an analyser whose records the library holds. `codebook` is empty if it needs none.
ALTER TABLE codebooks RENAME TO analysers;
ALTER TABLE analysers RENAME COLUMN data TO codebook;

-- A photo is done for an analyser when it has a record, even one that says that nothing was found.
ALTER TABLE features RENAME COLUMN codebook TO analyser;

-- A photo with neither a record nor a failure is due.
CREATE TABLE failures (
    photo_id INTEGER NOT NULL REFERENCES photos,
    analyser TEXT NOT NULL,
    reason TEXT NOT NULL,
    tries INTEGER NOT NULL,
    retry_after REAL,                -- NULL: only when the file changes
    PRIMARY KEY (photo_id, analyser)
) WITHOUT ROWID;

-- Records that serve until the original can be read, such as those made from a thumbnail.
CREATE TABLE provisional (
    photo_id INTEGER NOT NULL REFERENCES photos,
    analyser TEXT NOT NULL,
    PRIMARY KEY (photo_id, analyser)
) WITHOUT ROWID;

INSERT INTO settings
SELECT CASE name WHEN 'codebooks' THEN 'active_analysers' ELSE 'chosen_analysers' END,
    json_object('scene', json_extract(value, '$[0]'), 'keypoints', json_extract(value, '$[1]'))
FROM settings WHERE name IN ('codebooks', 'chosen_codebooks');
DELETE FROM settings WHERE name IN ('codebooks', 'chosen_codebooks', 'keyword_index', 'visual_state');
INSERT INTO settings VALUES ('library_id', json_quote(hex(randomblob(6))));

-- Photos and files --------------------------------------------------------------------------------------------

ALTER TABLE photos ADD COLUMN kind TEXT NOT NULL DEFAULT 'photo';  -- or 'video'
ALTER TABLE photos ADD COLUMN duration REAL;
ALTER TABLE photos ADD COLUMN orientation INTEGER;                 -- a sidecar's, if it was decoded with one

-- A few hundred bytes that outlive the features, by which an edited photo is recognised.
CREATE TABLE miniatures (
    photo_id INTEGER PRIMARY KEY REFERENCES photos,
    data BLOB NOT NULL,
    thumbnail_hash BLOB              -- an edit of the metadata alone leaves it as it was
);

-- Format 1 misread metadata and sidecars, so the next scan reads them again and retries the files that failed.
UPDATE files SET sidecars = -1;
UPDATE problems SET attempt = NULL;
-- It also misread the pixels of some files in these formats.
INSERT OR IGNORE INTO provisional
SELECT photo_id, analyser FROM files JOIN features USING (photo_id)
WHERE lower(CAST(substr(path, -4) AS TEXT)) IN ('heic', 'heif', '.hif', 'avif', '.png');

ALTER TABLE files ADD COLUMN live_id TEXT
    AS (CASE WHEN json_valid(metadata) THEN json_extract(metadata, '$.live_id') END);
CREATE INDEX files_by_live_id ON files (live_id) WHERE live_id IS NOT NULL;
CREATE INDEX videos_by_duration ON photos (duration) WHERE duration IS NOT NULL;

-- The clip of a Live Photo: a file that belongs to a still, and has no row in `files`.
CREATE TABLE clips (
    folder_id INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    path BLOB NOT NULL,
    photo_id INTEGER NOT NULL REFERENCES photos,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    PRIMARY KEY (folder_id, path)
) WITHOUT ROWID;
CREATE INDEX clips_by_photo ON clips (photo_id);

ALTER TABLE problems ADD COLUMN tries INTEGER NOT NULL DEFAULT 1;
ALTER TABLE problems ADD COLUMN retry_after REAL;                  -- NULL: only when `attempt` differs

-- Where a root, and each drive mounted below it, was last seen. `path` is empty for the root.
CREATE TABLE drives (
    folder_id INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    path BLOB NOT NULL,
    mount_point BLOB NOT NULL,
    inode TEXT NOT NULL,
    away INTEGER NOT NULL,
    PRIMARY KEY (folder_id, path)
) WITHOUT ROWID;

-- What Sightwords worked out from other photos, such as a place. `value` is JSON.
CREATE TABLE inferences (
    photo_id INTEGER NOT NULL REFERENCES photos,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (photo_id, field)
) WITHOUT ROWID;

-- The photos that can give a place to their neighbours in time, and those that seek one, whose `place` is NULL.
CREATE TABLE timeline (
    photo_id INTEGER PRIMARY KEY REFERENCES photos,
    moment INTEGER NOT NULL,
    camera TEXT,
    creator TEXT,
    place TEXT
);
CREATE INDEX timeline_in_order ON timeline (moment);

-- Files that were found to belong together. A stack holds one shot or a burst of them, and a shot holds a RAW
-- file, its JPEG and their edits. Each has the id of one of its photos.
CREATE TABLE stacks (
    photo_id INTEGER PRIMARY KEY REFERENCES photos,
    stack_id INTEGER NOT NULL,
    shot_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    role TEXT NOT NULL,
    precedence INTEGER NOT NULL
);
CREATE INDEX stacks_by_id ON stacks (stack_id);

-- Follows the change log. `name` is a hash of a file's folder and of its name without an editor's marks.
CREATE TABLE stack_clues (
    photo_id INTEGER NOT NULL,
    name INTEGER NOT NULL,
    moment INTEGER,
    signature INTEGER NOT NULL,
    PRIMARY KEY (photo_id, name)
) WITHOUT ROWID;
CREATE INDEX stack_clues_by_name ON stack_clues (name);
CREATE INDEX stack_clues_by_moment ON stack_clues (moment);
CREATE TABLE stacks_due (photo_id INTEGER PRIMARY KEY);

-- What people entered -----------------------------------------------------------------------------------------

ALTER TABLE corrections ADD COLUMN lesson INTEGER NOT NULL DEFAULT 0;  -- given while teaching, not by hand

-- A stored name, and the name that is shown for it. One rename never leads on to another.
CREATE TABLE tag_renames (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    shown TEXT NOT NULL,
    earlier TEXT NOT NULL            -- JSON: the names that it was shown as before, oldest first
) WITHOUT ROWID;
CREATE TABLE hidden_tags (key TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;

-- A date, place, caption or rating that overrules the file's. `value` is JSON.
CREATE TABLE overrides (
    photo_id INTEGER NOT NULL REFERENCES photos,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (photo_id, field)
) WITHOUT ROWID;

-- A person named by hand, or one whom the file names and who is not there. `box` is JSON.
CREATE TABLE people (
    photo_id INTEGER NOT NULL REFERENCES photos,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    verdict INTEGER NOT NULL,
    box TEXT,
    PRIMARY KEY (photo_id, key)
) WITHOUT ROWID;

-- A file that a person took out of its stack, or chose to lead it.
CREATE TABLE stack_choices (
    photo_id INTEGER PRIMARY KEY REFERENCES photos,
    apart TEXT CHECK (apart IN ('shot', 'file')),
    leads INTEGER NOT NULL
);

CREATE TABLE saved_searches (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    query TEXT NOT NULL,
    sort TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE shares (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    token TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    created REAL NOT NULL,
    expires REAL NOT NULL
);
CREATE TABLE shared_photos (
    share_id INTEGER NOT NULL REFERENCES shares ON DELETE CASCADE,
    number INTEGER NOT NULL,
    photo_id INTEGER NOT NULL REFERENCES photos,
    PRIMARY KEY (share_id, number)
) WITHOUT ROWID;

CREATE VIEW photos_with_entries (id) AS
SELECT id FROM photos WHERE hidden
UNION SELECT photo_id FROM corrections
UNION SELECT photo_id FROM overrides
UNION SELECT photo_id FROM people
UNION SELECT photo_id FROM stack_choices;

-- Each row that a change replaced. `row_key` and `earlier` are JSON, and `earlier` is null if there was none.
CREATE TABLE undo_rows (
    token INTEGER NOT NULL REFERENCES undo ON DELETE CASCADE,
    subject TEXT NOT NULL,
    row_key TEXT NOT NULL,
    earlier TEXT NOT NULL,
    PRIMARY KEY (subject, row_key, token)
) WITHOUT ROWID;
CREATE INDEX undo_rows_by_token ON undo_rows (token);

-- The change log ----------------------------------------------------------------------------------------------

-- A catalog restored from a backup issues the same serials again. Random `data` tells its changes apart.
ALTER TABLE changes RENAME COLUMN seq TO serial;
ALTER TABLE changes ADD COLUMN data BLOB NOT NULL DEFAULT x'';

-- Inserting a photo's id here logs a change to it. Triggers do so for every table that a search sees.
CREATE VIEW changed (photo_id) AS SELECT NULL WHERE 0;
CREATE TRIGGER log_change INSTEAD OF INSERT ON changed BEGIN
    DELETE FROM changes WHERE photo_id = NEW.photo_id;
    INSERT INTO changes (photo_id, data) VALUES (NEW.photo_id, randomblob(4));
END;
CREATE TRIGGER photos_update AFTER UPDATE ON photos BEGIN
    INSERT INTO changed VALUES (NEW.id);
END;
CREATE TRIGGER folders_update AFTER UPDATE ON folders BEGIN
    INSERT INTO changed SELECT photo_id FROM files WHERE folder_id = NEW.id;
END;
CREATE TRIGGER features_insert AFTER INSERT ON features BEGIN
    INSERT INTO changed VALUES (NEW.photo_id);
END;
CREATE TRIGGER files_update AFTER UPDATE OF folder_id, path, mtime_ns, metadata ON files BEGIN
    INSERT INTO changed VALUES (NEW.photo_id);
END;
