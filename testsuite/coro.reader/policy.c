/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Every transition of the splice policy. The first row that fits a state and an event applies. */
#include "check.h"

#include "libsframe-coro/splice/policy.h"

#define IN(value) (1U << (value))

enum {
    ANY = 0xffff,
    SAME = -1,
    ALL_FACTS = 2 * FACT_HAS_MOVED_ON,

    NOTHING = IN(INSIDE_NOTHING),
    HAND_OVER = IN(INSIDE_HAND_OVER),
    RUNNING = IN(INSIDE_RUNNING),
    SUSPENDED = IN(INSIDE_SUSPENDED),
    NO_COROUTINE = NOTHING | HAND_OVER,
    COROUTINE = RUNNING | SUSPENDED,

    COMPLETE = IN(OUTCOME_COMPLETE),
    JOINED = IN(OUTCOME_JOINED),

    ANCHORS = IN(EVENT_ANCHOR) | IN(EVENT_INTERRUPTED_ANCHOR),
    RUNS = IN(EVENT_RUNNING),
    SUSPENDS = IN(EVENT_SUSPENDING),
    FINISHES = IN(EVENT_FINISHING),

    /* Not an action: the link is trusted, and the second table says what follows. */
    TRUST = 100,
};

static const struct row {
    const char *meaning;
    unsigned events, insides, outcomes, facts, lacks;
    int action, inside;
} rows[] = {
    /* clang-format off */
    {"the first hand-over",    IN(EVENT_HAND_OVER), NOTHING, ANY, 0, 0, ACTION_HIDE, INSIDE_HAND_OVER},
    {"a later one",            IN(EVENT_HAND_OVER), ANY,     ANY, 0, 0, ACTION_HIDE, SAME},

    {"runs, but was shown",    RUNS, ANY,          ANY, FACT_IS_SHOWN, 0, ACTION_HIDE, SAME},
    {"runs innermost",         RUNS, NO_COROUTINE, ANY, 0,             0, TRUST, INSIDE_RUNNING},
    {"runs further out",       RUNS, COROUTINE,    ANY, 0,             0, TRUST, SAME},

    {"finished, under another", FINISHES, COROUTINE, ANY,    0,                     0, ACTION_HIDE, INSIDE_SUSPENDED},
    {"finished, and was shown", FINISHES, ANY,       ANY,    FACT_IS_SHOWN,         0, ACTION_HIDE, INSIDE_HAND_OVER},
    {"resumed its awaiter",     FINISHES, ANY,       ANY,    FACT_AWAITER_IS_SHOWN, 0, ACTION_HIDE, INSIDE_HAND_OVER},
    {"finished, and replaced",  FINISHES, ANY,       ANY,    FACT_HAS_MOVED_ON,     0, ACTION_DISTRUST_LINK, INSIDE_SUSPENDED},
    {"finishes innermost",      FINISHES, NOTHING,   ANY,    0,                     0, TRUST, INSIDE_SUSPENDED},
    {"finishes, led to",        FINISHES, HAND_OVER, JOINED, 0,                     0, TRUST, INSIDE_SUSPENDED},
    {"finishes, handed over",   FINISHES, HAND_OVER, ANY,    0,                     0, ACTION_DISTRUST_LINK, INSIDE_SUSPENDED},

    {"awaits the inner chain",  SUSPENDS, COROUTINE,    JOINED,   FACT_HAS_FRAME, FACT_HAS_MOVED_ON, TRUST, SAME},
    {"awaits, past an anchor",  SUSPENDS, NO_COROUTINE, JOINED,   FACT_HAS_FRAME, FACT_HAS_MOVED_ON, TRUST, INSIDE_SUSPENDED},
    {"an old await",            SUSPENDS, ANY,          ANY,      FACT_IS_SHOWN,         0, ACTION_HIDE, SAME},
    {"woke its awaiter",        SUSPENDS, ANY,          ANY,      FACT_AWAITER_IS_SHOWN, 0, ACTION_HIDE, SAME},
    {"perhaps an old await",    SUSPENDS, COROUTINE,    ANY,      FACT_MAY_BE_SHOWN,     0, ACTION_HIDE, SAME},
    {"its frame has gone",      SUSPENDS, COROUTINE,    ANY,      0,        FACT_HAS_FRAME, ACTION_HIDE, SAME},
    {"moved on, under another", SUSPENDS, COROUTINE,    ANY,      FACT_HAS_MOVED_ON,     0, ACTION_HIDE, SAME},
    {"moved on",                SUSPENDS, NO_COROUTINE, ANY,      FACT_HAS_MOVED_ON,     0, ACTION_DISTRUST_LINK, INSIDE_SUSPENDED},
    {"suspends innermost",      SUSPENDS, NOTHING,      ANY,      0,                     0, TRUST, INSIDE_SUSPENDED},
    {"led to, with no frame",   SUSPENDS, HAND_OVER,    JOINED,   0,                     0, TRUST, INSIDE_SUSPENDED},
    {"its child handed over",   SUSPENDS, HAND_OVER,    ANY,      0,                     0, ACTION_DISTRUST_LINK, INSIDE_SUSPENDED},
    {"starts a task",           SUSPENDS, RUNNING,      COMPLETE, 0,                     0, TRUST, SAME},
    {"resumed another's task",  SUSPENDS, COROUTINE,    ANY,      0,                     0, ACTION_DISTRUST_LINK, SAME},
    /* clang-format on */
};

/* For a link that is trusted, by whether there is one, then by has_task. */
static const struct {
    int action;
    bool has_task;
} trusted[2][2] = {
    {{ACTION_SPLICE_BY_ANCHOR, false}, {ACTION_SPLICE, true}},
    {{ACTION_SPLICE, true}, {ACTION_SPLICE, true}},
};

static bool was_used[COUNT_OF(rows)];

static void check_decision(struct splice_state state, struct splice_event event,
                           struct splice_decision expected, const char *meaning)
{
    struct splice_decision actual = splice_decide(state, event);

    if (memcmp(&actual, &expected, sizeof actual) != 0)
        fprintf(stderr, "%s: state %d %d %d, event %d %#x\n", meaning, state.inside,
                state.last_outcome, state.has_task, event.kind, event.facts);
    CHECK_EQUAL(actual.action, expected.action);
    CHECK_EQUAL(actual.state.inside, expected.state.inside);
    CHECK_EQUAL(actual.state.last_outcome, expected.state.last_outcome);
    CHECK_EQUAL(actual.state.has_task, expected.state.has_task);
}

static void for_each_case(unsigned events, void (*check)(struct splice_state, struct splice_event))
{
    for (int inside = INSIDE_NOTHING; inside <= INSIDE_SUSPENDED; inside++) {
        for (int outcome = OUTCOME_CUT; outcome <= OUTCOME_JOINED; outcome++) {
            for (int kind = EVENT_ANCHOR; kind <= EVENT_SPLICE_JOINED; kind++) {
                for (int facts = 0; facts < ALL_FACTS && (events & IN(kind)); facts++) {
                    struct splice_event event = {kind, facts};

                    check((struct splice_state){inside, outcome, false}, event);
                    check((struct splice_state){inside, outcome, true}, event);
                }
            }
        }
    }
}

static bool fits(const struct row *row, struct splice_state state, struct splice_event event)
{
    return (row->events & IN(event.kind)) && (row->insides & IN(state.inside)) &&
           (row->outcomes & IN(state.last_outcome)) && (event.facts & row->facts) == row->facts &&
           !(event.facts & row->lacks);
}

static void check_coroutine(struct splice_state state, struct splice_event event)
{
    size_t number = 0;

    while (number < COUNT_OF(rows) && !fits(&rows[number], state, event))
        number++;
    CHECK(number < COUNT_OF(rows));

    const struct row *row = &rows[number];
    struct splice_decision expected = {state, row->action};
    bool has_link = event.facts & FACT_HAS_LINK;

    if (row->inside != SAME)
        expected.state.inside = row->inside;
    if (row->action == ACTION_HIDE && (row->events & (SUSPENDS | FINISHES)) &&
        state.last_outcome == OUTCOME_COMPLETE)
        expected.state.last_outcome = OUTCOME_CUT;
    if (row->action == TRUST) {
        expected.action = trusted[has_link][state.has_task].action;
        expected.state.has_task = trusted[has_link][state.has_task].has_task;
    }
    was_used[number] = true;
    check_decision(state, event, expected, row->meaning);
}

static void coroutines(void)
{
    for_each_case(IN(EVENT_HAND_OVER) | RUNS | SUSPENDS | FINISHES, check_coroutine);
    for (size_t number = 0; number < COUNT_OF(rows); number++)
        CHECK(was_used[number]);
}

static void check_anchor(struct splice_state state, struct splice_event event)
{
    static const int first_visit[] = {
        [INSIDE_NOTHING] = ACTION_SPLICE_TASK,
        [INSIDE_HAND_OVER] = ACTION_SPLICE_NODES,
        [INSIDE_RUNNING] = ACTION_CONTINUE,
        [INSIDE_SUSPENDED] = ACTION_CONTINUE,
    };
    struct splice_decision passed = {{INSIDE_NOTHING, state.last_outcome, false}, ACTION_CONTINUE};
    struct splice_decision spliced = {{state.inside, state.last_outcome, true},
                                      first_visit[state.inside]};
    bool splices =
        event.kind == EVENT_ANCHOR && !state.has_task && spliced.action != ACTION_CONTINUE;

    check_decision(state, event, splices ? spliced : passed, "an anchor");
}

static void anchors(void)
{
    for_each_case(ANCHORS, check_anchor);
}

static void check_end(struct splice_state state, struct splice_event event)
{
    static const int outcomes[] = {
        [EVENT_SPLICE_CUT] = OUTCOME_CUT,
        [EVENT_SPLICE_COMPLETE] = OUTCOME_COMPLETE,
        [EVENT_SPLICE_JOINED] = OUTCOME_JOINED,
    };
    struct splice_decision expected = {{state.inside, outcomes[event.kind], state.has_task},
                                       ACTION_CONTINUE};

    check_decision(state, event, expected, "the end of a splice");
}

static void ends_of_splices(void)
{
    for_each_case(IN(EVENT_SPLICE_CUT) | IN(EVENT_SPLICE_COMPLETE) | IN(EVENT_SPLICE_JOINED),
                  check_end);
}

MAIN(SCENARIO(coroutines), SCENARIO(anchors), SCENARIO(ends_of_splices))
