-- A dump of a version 1 state folder's database. Never edit it.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE datasets (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        size_bytes INTEGER NOT NULL,
        summary TEXT NOT NULL,
        created_at TEXT NOT NULL
    );
INSERT INTO "datasets" VALUES(1,'afa157cb8b89f3a50ae1ce99d2e89ae2cd3ef20b9c4fa3a31cf40f72e1171d45','table.csv',891,'{"format":"text","values":"observations","rows":60,"dropped_rows":0,"columns":3,"names":["a","b","c"],"first_date":null,"last_date":null,"understood":{"encoding":"utf-8","separator":"comma","header":"line 1"},"findings":[]}','2027-01-02T14:22:50.919661+00:00');
CREATE TABLE holds (
        job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
        dataset TEXT NOT NULL REFERENCES datasets (id),
        PRIMARY KEY (job, dataset)
    );
INSERT INTO "holds" VALUES('e2df630b13474e3e','afa157cb8b89f3a50ae1ce99d2e89ae2cd3ef20b9c4fa3a31cf40f72e1171d45');
CREATE TABLE jobs (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        idempotency_key TEXT UNIQUE,
        state TEXT NOT NULL,
        size TEXT NOT NULL,
        done INTEGER NOT NULL DEFAULT 0,
        total INTEGER NOT NULL,
        error TEXT,
        files TEXT,
        created_at TEXT NOT NULL,
        started_at TEXT,
        estimated_finish TEXT,
        finished_at TEXT
    );
INSERT INTO "jobs" VALUES(1,'5a2c1bc4e5c641d3','first','succeeded','{"cells":1,"fits":20,"tasks":2,"memory_bytes":216640}',21,21,NULL,'["report.html", "risk.csv", "result.zip"]','2027-01-02T14:22:50.976826+00:00','2027-01-02T14:22:50.979679+00:00',NULL,'2027-01-02T14:22:50.995818+00:00');
INSERT INTO "jobs" VALUES(2,'1894845b7321cbef',NULL,'cancelled','{"cells":1,"fits":20,"tasks":2,"memory_bytes":216640}',0,21,NULL,NULL,'2027-01-02T14:22:51.001573+00:00',NULL,NULL,'2027-01-02T14:22:51.007790+00:00');
INSERT INTO "jobs" VALUES(3,'e2df630b13474e3e',NULL,'queued','{"cells":4,"fits":5400,"tasks":12,"memory_bytes":3923520}',0,5404,NULL,NULL,'2027-01-02T14:22:51.042224+00:00',NULL,NULL,NULL);
CREATE TABLE specs (
        job TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
        spec TEXT NOT NULL
    );
INSERT INTO "specs" VALUES('5a2c1bc4e5c641d3','{"version":1,"title":null,"description":null,"seed":0,"replications":20,"sample_sizes":[30],"center":true,"models":[{"kind":"normal","name":null,"dim":[4],"mean":0.0,"covariance":{"kind":"ar1","rho":[0.5]}}],"contaminations":[],"estimators":[{"kind":"sample","name":null}],"losses":[{"kind":"symmetrized_stein","target":"truth"},{"kind":"frobenius_precision","target":"truth"}],"statistics":null,"edges":false,"block_size":null}');
INSERT INTO "specs" VALUES('1894845b7321cbef','{"version":1,"title":null,"description":null,"seed":0,"replications":20,"sample_sizes":[30],"center":true,"models":[{"kind":"normal","name":null,"dim":[4],"mean":0.0,"covariance":{"kind":"ar1","rho":[0.5]}}],"contaminations":[],"estimators":[{"kind":"sample","name":null}],"losses":[{"kind":"symmetrized_stein","target":"truth"},{"kind":"frobenius_precision","target":"truth"}],"statistics":null,"edges":false,"block_size":null}');
INSERT INTO "specs" VALUES('e2df630b13474e3e','{"version":1,"title":null,"description":null,"seed":3,"replications":150,"sample_sizes":[40,80],"center":true,"models":[{"kind":"normal","name":null,"dim":[4],"mean":0.0,"covariance":{"kind":"ar1","rho":[0.5]}},{"kind":"bootstrap","name":null,"data":{"values":"observations","columns":[],"exclude":[],"start":null,"end":null,"transpose":false,"transform":"none","missing":[],"accept":[],"sheet":null,"table":null,"header":null,"index":null,"separator":null,"decimal":null,"date_order":null,"encoding":null,"path":null,"id":"afa157cb8b89f3a50ae1ce99d2e89ae2cd3ef20b9c4fa3a31cf40f72e1171d45","name":null}}],"contaminations":[{"kind":"outlier_cells","name":null,"levels":[0.02,0.05],"size":[6.0]}],"estimators":[{"kind":"sample","name":null},{"kind":"glasso","name":null,"lam":[0.1],"standardize":false,"scatter":"sample","penalize_diagonal":true},{"kind":"mtp2","name":null,"lam":[0.0],"standardize":false,"scatter":"sample"}],"losses":[{"kind":"symmetrized_stein","target":"truth"},{"kind":"frobenius_precision","target":"truth"}],"statistics":null,"edges":false,"block_size":null}');
CREATE INDEX jobs_by_state ON jobs (state, number);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('datasets',1);
INSERT INTO "sqlite_sequence" VALUES('jobs',3);
COMMIT;
