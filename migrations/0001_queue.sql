-- One schema for SQLite and PostgreSQL. The two words in braces are filled in for each by src/store/schema.rs.
-- Times are milliseconds since 1970, and money is millionths of a US dollar.

-- Every time comes from the database, so replicas whose clocks disagree still agree on whose lease has run out.
CREATE VIEW clock AS SELECT {now} AS now;

-- Everything that belongs to a tenant hangs from its installation, and is deleted with it.
CREATE TABLE installations (
    id BIGINT PRIMARY KEY,
    served_at BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE repositories (
    -- INSTALLATION/REPOSITORY, by GitHub's numbers: a repository that changes hands starts afresh.
    id TEXT PRIMARY KEY,
    installation BIGINT NOT NULL REFERENCES installations ON DELETE CASCADE,
    served_at BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX repositories_by_installation ON repositories (installation);

CREATE TABLE jobs (
    id {serial},
    -- Two deliveries with one fingerprint are one job.
    fingerprint TEXT NOT NULL UNIQUE,
    delivery TEXT NOT NULL,
    repository TEXT NOT NULL REFERENCES repositories ON DELETE CASCADE,
    repository_name TEXT NOT NULL,
    number BIGINT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('push', 'command')),
    work TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'done', 'superseded', 'failed')),
    attempts BIGINT NOT NULL DEFAULT 0,
    lease TEXT NOT NULL DEFAULT '',
    received_at BIGINT NOT NULL,
    -- Queued: when it may start. Running: when its lease runs out. Otherwise: when it ended.
    due_at BIGINT NOT NULL,
    outcome TEXT NOT NULL DEFAULT '',
    note TEXT NOT NULL DEFAULT '',
    findings BIGINT NOT NULL DEFAULT 0,
    refusals BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX one_running_job_a_pull ON jobs (repository, number) WHERE state = 'running';
CREATE INDEX queued_jobs ON jobs (repository, id) WHERE state = 'queued';
CREATE INDEX jobs_by_pull ON jobs (repository, number, state, kind, id);
CREATE INDEX jobs_by_state ON jobs (state, due_at);
CREATE INDEX jobs_by_delivery ON jobs (delivery);

CREATE TABLE pulls (
    repository TEXT NOT NULL REFERENCES repositories ON DELETE CASCADE,
    number BIGINT NOT NULL,
    ledger TEXT NOT NULL DEFAULT '',
    -- The commit on which a check run may be in progress.
    open_check TEXT NOT NULL DEFAULT '',
    touched_at BIGINT NOT NULL,
    PRIMARY KEY (repository, number)
);

CREATE TABLE checkpoints (
    id {serial},
    job BIGINT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    content TEXT NOT NULL
);
CREATE INDEX checkpoints_by_job ON checkpoints (job);

CREATE TABLE reports (
    job BIGINT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    path TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (job, path)
);

-- A row for each try at a job. It outlives its repository, so that removing one does not reset a cap.
CREATE TABLE spending (
    lease TEXT PRIMARY KEY,
    job BIGINT NOT NULL,
    installation BIGINT NOT NULL REFERENCES installations ON DELETE CASCADE,
    repository TEXT NOT NULL,
    fork BIGINT NOT NULL,
    day BIGINT NOT NULL,
    reserved_money BIGINT NOT NULL,
    reserved_tokens BIGINT NOT NULL,
    money BIGINT NOT NULL DEFAULT 0,
    tokens BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX spending_by_day ON spending (installation, day);
CREATE INDEX spending_by_job ON spending (job);

CREATE TABLE replicas (
    id TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL
);
