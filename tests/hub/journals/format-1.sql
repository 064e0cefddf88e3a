BEGIN TRANSACTION;
CREATE TABLE log (key TEXT PRIMARY KEY, time REAL NOT NULL, value TEXT NOT NULL);
INSERT INTO "log" VALUES('note:Said once',1700000000.0,'null');
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('last:task','7');
INSERT INTO "notes" VALUES('config','{"agents": {"main": {"role": "main"}, "coordinator": {"role": "coordinator"}}}');
CREATE TABLE records (
    seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, key TEXT NOT NULL, present INTEGER NOT NULL,
    time REAL NOT NULL, one TEXT, other TEXT, data TEXT NOT NULL, UNIQUE (kind, key)
);
INSERT INTO "records" VALUES(1,'info','room',1,0.0,NULL,NULL,'{"name": "orders", "up": true, "chat": "main", "seen_at": 1700000000.0}');
INSERT INTO "records" VALUES(2,'agent','main',1,0.0,NULL,NULL,'{"name": "main", "role": "main", "can": ["deliver", "interrupt", "compact", "stop", "resume"], "status": "idle", "since": 1699999880.0, "context_tokens": 18000, "context_window": 200000, "memory_mb": 160}');
INSERT INTO "records" VALUES(3,'agent','coordinator',1,0.0,NULL,NULL,'{"name": "coordinator", "role": "coordinator", "parent": "main", "can": ["deliver", "interrupt", "compact", "stop", "resume"], "status": "working", "since": 1699999880.0, "activity": "pytest", "context_tokens": 172000, "context_window": 200000, "memory_mb": 160}');
INSERT INTO "records" VALUES(4,'agent','api',1,0.0,NULL,NULL,'{"name": "api", "cli": "codex", "parent": "coordinator", "can": ["deliver", "interrupt", "compact", "stop", "resume"], "status": "waiting", "why": "permission", "since": 1699999990.0, "context_tokens": 82000, "context_window": 200000, "memory_mb": 160}');
INSERT INTO "records" VALUES(5,'agent','tests',1,0.0,NULL,NULL,'{"name": "tests", "parent": "coordinator", "pinned": true, "can": ["deliver", "interrupt", "compact", "stop", "resume"], "status": "idle", "since": 1699999880.0, "context_tokens": 24000, "context_window": 200000, "memory_mb": 160}');
INSERT INTO "records" VALUES(6,'agent','schema',1,0.0,NULL,NULL,'{"name": "schema", "parent": "coordinator", "can": ["deliver", "interrupt", "compact", "stop", "resume"], "status": "idle", "since": 1699999880.0, "stops_at": 1700000040.0, "context_tokens": 36000, "context_window": 200000, "memory_mb": 160}');
INSERT INTO "records" VALUES(7,'task','1',1,0.0,NULL,NULL,'{"id": "1", "subject": "Design schema", "status": "completed", "owner": "schema", "verified": true}');
INSERT INTO "records" VALUES(8,'task','2',1,0.0,NULL,NULL,'{"id": "2", "subject": "Refund endpoint", "status": "in_progress", "owner": "api", "blocked_by": ["1"]}');
INSERT INTO "records" VALUES(9,'task','3',1,0.0,NULL,NULL,'{"id": "3", "subject": "Refund tests", "owner": "tests", "blocked_by": ["1"]}');
INSERT INTO "records" VALUES(10,'task','4',1,0.0,NULL,NULL,'{"id": "4", "subject": "\u9000\u6b3e\u6587\u6863 \ud83d\udcda", "blocked_by": ["2"]}');
INSERT INTO "records" VALUES(11,'task','5',1,0.0,NULL,NULL,'{"id": "5", "subject": "Release", "blocked_by": ["3", "4"]}');
INSERT INTO "records" VALUES(12,'task','6',1,0.0,NULL,NULL,'{"id": "6", "subject": "Benchmark", "status": "failed"}');
INSERT INTO "records" VALUES(13,'task','7',1,0.0,NULL,NULL,'{"id": "7", "subject": "Changelog", "blocked_by": ["1"]}');
INSERT INTO "records" VALUES(14,'decision','1',1,1699999801.0,NULL,NULL,'{"id": "1", "time": 1699999801.0, "kind": "choice", "agent": "coordinator", "summary": "Allow partial refunds?", "options": ["Yes", "Full only"], "default": "Yes", "blocks": ["3"], "deadline": 600}');
INSERT INTO "records" VALUES(15,'decision','2',1,1699999902.0,NULL,NULL,'{"id": "2", "time": 1699999902.0, "kind": "permission", "agent": "api", "summary": "Bash", "details": "alembic upgrade head", "syntax": "shell", "tool": "Bash", "fingerprint": "f"}');
INSERT INTO "records" VALUES(16,'message','m1',0,1699999000.01,'user','main','{"id": "m1", "time": 1699999000.01, "sender": "user", "to": "main", "kind": "text", "text": "Add refunds to the orders API.", "state": "read"}');
INSERT INTO "records" VALUES(17,'entry','e2',0,1699999000.02,'main',NULL,'{"id": "e2", "time": 1699999000.02, "agent": "main", "text": "Passed to the **coordinator**:\n\n- a schema\n- `POST /refunds`", "for_user": true}');
INSERT INTO "records" VALUES(18,'message','m3',0,1699999000.03,'schema','coordinator','{"id": "m3", "time": 1699999000.03, "sender": "schema", "to": "coordinator", "kind": "reply", "text": "Schema done, 3 files", "state": "read"}');
INSERT INTO "records" VALUES(19,'entry','e4',0,1699999000.04,'coordinator',NULL,'{"id": "e4", "time": 1699999000.04, "agent": "coordinator", "kind": "ran", "text": "pytest tests/orders"}');
INSERT INTO "records" VALUES(20,'message','m5',0,1699999000.05,'coordinator','main','{"id": "m5", "time": 1699999000.05, "sender": "coordinator", "to": "main", "kind": "fyi", "text": "Schema is merged", "state": "held"}');
INSERT INTO "records" VALUES(21,'message','m6',0,1699999000.06,'coordinator','tests','{"id": "m6", "time": 1699999000.06, "sender": "coordinator", "to": "tests", "kind": "request", "text": "Cover partial refunds", "state": "answered"}');
INSERT INTO "records" VALUES(22,'alert','a1',1,1699998000.0,'api',NULL,'{"id": "a1", "time": 1699998000.0, "code": "unanswered", "message": "api has not answered coordinator for 10 minutes", "agent": "api"}');
CREATE INDEX present ON records (seq) WHERE present;
CREATE INDEX by_time ON records (kind, time, key);
CREATE INDEX by_one ON records (kind, one, time, key);
CREATE INDEX by_other ON records (kind, other, time, key);
COMMIT;
PRAGMA user_version = 1;
