"""The tables and views, as forward-only migrations. docs/reports.md describes them."""

from sqlite3 import Connection

_TABLES = """
create table blobs (address text primary key, data blob not null);
create table snapshots (
    address text not null, path text not null, kind text not null,
    blob text not null references blobs(address),
    primary key (address, path)
) without rowid;
create table runs (
    id integer primary key autoincrement, uid text not null unique, started text not null,
    surface text not null, wording text not null, variant text, uncounted text not null,
    reserve integer not null, until_decided integer not null, climb integer not null,
    git_commit text
);
create table cells (
    run integer not null references runs(id) on delete cascade,
    tier text not null, level integer not null, reps integer not null, bar real not null,
    fingerprint text not null, model text, version text,
    primary key (run, tier, level)
);
create table scenarios (
    run integer not null references runs(id) on delete cascade,
    id text not null, level integer not null, pinned integer not null, prompt text not null,
    task text not null, checker text not null,
    primary key (run, id)
);
create table slots (
    id integer primary key, run integer not null, tier text not null, level integer not null,
    scenario text not null, rep integer not null, skipped integer not null default 0,
    foreign key (run, tier, level) references cells(run, tier, level) on delete cascade
);
create index slots_by_cell on slots(run, tier, level);
create table attempts (
    id integer primary key, slot integer not null references slots(id) on delete cascade,
    ended text not null, ending text not null, model text, version text,
    calls integer not null, input_tokens integer not null, cached_tokens integer not null,
    output_tokens integer not null, cost real, seconds real not null
);
create index attempts_by_slot on attempts(slot);
create table transcripts (
    attempt integer primary key references attempts(id) on delete cascade,
    transcript text not null, diff text not null, changes text not null, prepared text not null
);
create table gradings (
    id integer primary key, attempt integer not null references attempts(id) on delete cascade,
    checker text not null, outcome text not null, cause text, failure text not null,
    reason text not null, step integer, criteria text not null, grading text not null
);
create index gradings_by_attempt on gradings(attempt, checker);
create table asks (
    id integer primary key, run integer references runs(id) on delete set null, tier text not null,
    key text, reply text, calls integer not null, input_tokens integer not null,
    cached_tokens integer not null, output_tokens integer not null, cost real
);
create index asks_by_key on asks(key)
"""

_VIEWS = {
    "trials": """
        select slots.id, slots.run, slots.tier, slots.level, slots.scenario, slots.rep,
            scenarios.pinned, slots.skipped, attempts.id as attempt, attempts.ending,
            gradings.outcome, gradings.cause, gradings.failure, gradings.reason, gradings.step,
            gradings.criteria, gradings.id as grading, attempts.model, attempts.calls,
            attempts.input_tokens, attempts.output_tokens, attempts.cost, attempts.seconds
        from slots
        join scenarios on scenarios.run = slots.run and scenarios.id = slots.scenario
        left join attempts on attempts.id = (select max(id) from attempts where slot = slots.id)
        left join gradings on gradings.id = (
            select max(id) from gradings where attempt = attempts.id and checker = scenarios.checker
        )
    """,
    "scenario_results": """
        select run, tier, level, scenario, count(*) as reps,
            sum(outcome is 'pass') as passed, sum(outcome is 'fail') as failed,
            sum(outcome is 'unknown' and not skipped) as unknown,
            sum(outcome is 'not_applicable') as not_applicable, sum(skipped) as skipped,
            sum(cost) as cost
        from trials group by run, tier, level, scenario
    """,
    "steps": """
        select trials.id as trial, trials.run, trials.tier, trials.scenario, trials.rep,
            step.key + 1 as step, json_extract(step.value, '$.kind') as kind,
            json_extract(step.value, '$.tool') as tool, json_extract(step.value, '$.args') as args,
            coalesce(json_extract(step.value, '$.result'), 'ok') as result,
            json_extract(step.value, '$.text') as text
        from trials join transcripts on transcripts.attempt = trials.attempt,
            json_each(transcripts.transcript, '$.steps') as step
    """,
    "judgments": """
        select trials.id as trial, trials.run, trials.tier, trials.scenario, trials.rep,
            json_extract(each.value, '$.criterion') as criterion,
            json_extract(each.value, '$.version') as version,
            coalesce(json_extract(each.value, '$.action'), 'block') as action,
            json_extract(each.value, '$.verdict.outcome') as outcome,
            json_extract(each.value, '$.verdict.reason') as reason
        from trials join gradings on gradings.id = trials.grading,
            json_each(gradings.grading, '$.judgments') as each
    """,
}


def first_format(db: Connection) -> None:
    for statement in _TABLES.split(";"):
        db.execute(statement)
    for name, query in _VIEWS.items():
        db.execute(f"create view {name} as {query}")


# SQLite cannot change a key, so the two tables whose keys gain the behaviour are made again.
_SECOND = """
create table new_cells (
    run integer not null references runs(id) on delete cascade,
    tier text not null, behaviour text not null, level integer not null,
    reps integer not null, bar real not null, fingerprint text not null, model text, version text,
    primary key (run, tier, behaviour, level)
);
insert into new_cells
    select run, tier, '', level, reps, bar, fingerprint, model, version from cells order by rowid;
create table new_slots (
    id integer primary key, run integer not null, tier text not null, behaviour text not null,
    level integer not null, scenario text not null, rep integer not null,
    skipped integer not null default 0,
    foreign key (run, tier, behaviour, level) references cells on delete cascade
);
insert into new_slots select id, run, tier, '', level, scenario, rep, skipped from slots;
drop table slots;
drop table cells;
alter table new_cells rename to cells;
alter table new_slots rename to slots;
create index slots_by_cell on slots(run, tier, behaviour, level);
alter table attempts add shares integer references attempts(id) on delete cascade;
create index attempts_by_shared on attempts(shares) where shares is not null;
alter table attempts add partial integer not null default 0;
alter table asks add partial integer not null default 0;
alter table runs add part text not null default '';
alter table runs add asked text not null default '';
alter table cells add recorded text;
alter table gradings add shown text;
alter table gradings add expected text;
alter table gradings add used text
"""

_SECOND_VIEWS = {
    "trials": (
        "attempts.seconds",
        "attempts.seconds, slots.behaviour, attempts.shares, gradings.expected, gradings.used,"
        " gradings.shown",
    ),
    "scenario_results": ("sum(cost) as cost", "sum(cost) as cost, behaviour"),
    "steps": ("= trials.attempt", "= coalesce(trials.shares, trials.attempt)"),
}
"""What each view's text gains."""


def second_format(db: Connection) -> None:
    for name in _VIEWS:
        db.execute(f"drop view {name}")
    for statement in _SECOND.split(";"):
        db.execute(statement)
    for name, query in _VIEWS.items():
        db.execute(f"create view {name} as {query.replace(*_SECOND_VIEWS.get(name, ('', '')))}")


MIGRATIONS = (first_format, second_format)
"""Append to this. A released migration is never edited, renamed or removed."""
