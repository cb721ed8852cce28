-- A database as version 1 of the store wrote it. Never edit this file: add a dump for each later version.
CREATE TABLE httptask_migrations (version BIGINT NOT NULL PRIMARY KEY);
INSERT INTO httptask_migrations VALUES (1);

CREATE TABLE httptask_waits (
  id           TEXT NOT NULL PRIMARY KEY,
  namespace    TEXT NOT NULL,
  execution_id TEXT NOT NULL,
  step_key     TEXT NOT NULL,
  task_id      TEXT NOT NULL,
  secret       TEXT NOT NULL,
  trigger_name TEXT NOT NULL,
  declared     TEXT NOT NULL,
  version      BIGINT NOT NULL,
  status       TEXT NOT NULL,
  deadline     BIGINT NOT NULL,
  ended_at     BIGINT,
  call_key     TEXT NOT NULL,
  deliveries   BIGINT NOT NULL,
  due_at       BIGINT,
  purge_at     BIGINT,
  inputs       BYTEA
);
CREATE INDEX httptask_waits_trigger ON httptask_waits (execution_id, trigger_name, namespace);
CREATE INDEX httptask_waits_due ON httptask_waits (namespace, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX httptask_waits_purge ON httptask_waits (namespace, purge_at) WHERE purge_at IS NOT NULL;
CREATE TABLE httptask_settings (
  namespace TEXT NOT NULL,
  kind      TEXT NOT NULL,
  name      TEXT NOT NULL,
  value     TEXT NOT NULL,
  PRIMARY KEY (namespace, kind, name)
);

INSERT INTO httptask_waits VALUES
  ('35e3c33914a4057d4d6e4c7daa2e6898', 'default', 'waiting', '1', 'approve', 'GOLDENGOLDENGOLDENGOLDEN22',
   'approval', '{"approved":"boolean"}', 1, 'open', 7258118400000000, NULL, '', 0, 7258118400000000, NULL, NULL),
  ('cdd317569abae9af32d12332bd0cfd76', 'default', 'answered', '1', 'approve', 'GOLDENGOLDENGOLDENGOLDEN33',
   'approval', '{"approved":"boolean"}', 2, 'resolved', 7258118400000000, 1700000000000000, '', 0,
   1700000000000000, NULL, NULL);

INSERT INTO httptask_settings VALUES
  ('default', 'process', 'order', '{"approval":{"approved":"boolean"}}'),
  ('default', 'key', '4117144f3e5063a8a887e58d55cb3a4a9ec5d2efd7113689b17ed776d9ae7982',
   '{"name":"crm","hash":"4117144f3e5063a8a887e58d55cb3a4a9ec5d2efd7113689b17ed776d9ae7982","scopes":["execute"]}'),
  ('default', 'key', 'ab946602ad6f5f2b5d7e5c3f58c0a00c1f242653c32eed3cdc7520107c2d69dc',
   '{"name":"test","hash":"ab946602ad6f5f2b5d7e5c3f58c0a00c1f242653c32eed3cdc7520107c2d69dc","scopes":null}');
