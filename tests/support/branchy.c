#include "tests/support/branchy.h"

/* Memory has trip counts and flags, then two pointers, then data, then the results. */
enum { CONTROLS = 8, POINTERS = CONTROLS, DATA = 16, RESULTS = 480, MEMORY = 512 };
enum { DEEPEST = 2 };

typedef struct {
    const char *directives;
    uint32_t latency, delay; /* the longest that the programs wait for */
    bool vectors;
} Target;

static const Target targets[] = {
    {".machine takehome", 1, 0, true},
    {".machine takehome\n.set scratch=80", 1, 0, true},
    {".machine toy", 1, 0, true},
    {".machine dsp", 4, 0, true},
    {".machine toy\n.set delay_slots=2", 1, 2, true},
    {".machine dsp\n.set delay_slots=3\n.set timing.store.latency=3", 4, 3, true},
    {".machine c62x\n.set scratch=64", 5, 5, false},
    {".machine risc\n.set delay_slots=1", 1, 1, false},
    {".machine toy\n.set issue=3\n.set timing.mul={latency: 2, hold: 2}\n"
     ".set engines.alu.ops=[scalar,select,const,branch,trace_write]",
     2, 0, true},
};

typedef struct {
    Random *random;
    Target target;
    bool logs;
    Text text, elsewhere;
    uint32_t labels;
} Author;

static uint32_t below(Author *a, uint32_t count)
{
    return random_below(a->random, count);
}

static void nops(Author *a, uint32_t count)
{
    while (count--)
        text_puts(&a->text, "nop\n");
}

/* In `form`, D is any data word, V any vector, L a lane of one, and P a pointer. A line that starts
 * with ! is waited for. */
static void write_lines(Author *a, const char *form)
{
    bool slow = false;
    for (; *form; form++) {
        if (*form == 'D')
            text_printf(&a->text, "d.%u", below(a, 5));
        else if (*form == 'V' || *form == 'L')
            text_printf(&a->text, "%c.%u", "vw"[below(a, 2)], *form == 'L' ? below(a, 4) : 0);
        else if (*form == 'P')
            text_printf(&a->text, "%c", "pq"[below(a, 2)]);
        else if (*form != '!')
            text_printf(&a->text, "%c", *form);
        nops(a, slow && *form == '\n' ? a->target.latency - 1 : 0);
        slow = *form == '!' || (slow && *form != '\n');
    }
}

static void write_work(Author *a, uint32_t most, bool pure)
{
    static const char *const forms[] = {
        /* The first are pure, and have no vectors. */
        "D = add D, D\n", "D = xor D, D\n", "!D = mul D, D\n", "D = sub D, one\n", "D = const 5\n",
        "d.0 = add d.1, D | d.1 = xor d.0, D\n", "!D = load [P]\n", "!store [P], D\n",
        "!D = load [p]\n", "!store [q], D\n", "t = and D, mask\n!D = load [t]\n",
        "t = and D, mask\nt = add t, q\n!store [t], D\n", "t = or D, one\n!D = div D, t\n",
        /* The rest have. */
        "V = vadd V, V\n", "!V = vmul V, V\n", "V = splat D\n", "L = add L, D\n", "D = xor L, D\n",
        "!V = vload [P]\n", "!vstore [P], V\n"};
    enum { PURE = 6, SCALAR = 13, PURE_VECTOR = 5 };
    for (uint32_t count = 1 + below(a, most); count--;) {
        uint32_t form = below(a, pure ? PURE : SCALAR);
        if (a->target.vectors && below(a, 4) == 0)
            form = SCALAR + below(a, pure ? PURE_VECTOR : COUNT_OF(forms) - SCALAR);
        /* Division takes too long to wait for, and one slot does not take two operations. */
        if ((form == SCALAR - 1 && a->target.latency > 1) ||
            (form == PURE - 1 && !a->target.vectors))
            form = 0;
        write_lines(a, a->logs && !pure && below(a, 8) == 0 ? "trace_write D\n" : forms[form]);
    }
}

static void write_jump(Author *a, const char *jump, uint32_t label)
{
    text_printf(&a->text, "%s l%u\n", jump, label);
    for (uint32_t i = 0; i < a->target.delay; i++)
        write_lines(a, below(a, 6) ? "nop\n" : below(a, 2) ? "D = add D, one\n" : "c = const 0\n");
}

static void write_label(Author *a, uint32_t label)
{
    text_printf(&a->text, "l%u:\n", label);
}

/* It goes either way with the data, or mostly one way. */
static void write_branch(Author *a, uint32_t label)
{
    static const char *const tests[] = {"c = and D, one\n", "c = lt D, D\n", "c = eq D, mask\n",
                                        "c = lt one, D\n", "t = const 1\n!c = load [t]\n"};
    write_lines(a, tests[below(a, COUNT_OF(tests))]);
    write_jump(a, "cond_jump c,", label);
}

static void write_part(Author *a, uint32_t depth, uint32_t way_out);

static void write_arm(Author *a, uint32_t depth, uint32_t way_out)
{
    if (depth < DEEPEST && below(a, 5) == 0)
        write_part(a, depth + 1, way_out);
    else
        write_work(a, 3, below(a, 3));
}

static void write_loop(Author *a, uint32_t depth)
{
    uint32_t top = a->labels++, end = a->labels++, kind = below(a, 4);
    text_printf(&a->text, "t = const %u\nn.%u = load [t]\n", below(a, CONTROLS), depth);
    nops(a, a->target.latency - 1);
    if (below(a, 3))
        text_printf(&a->text, "p = const %u\nq = const %u\n", DATA + 8,
                    DATA + below(a, 2) * 100 + below(a, 16));
    else
        write_lines(a, "t = const 8\n!p = load [t]\nt = const 9\n!q = load [t]\n");
    text_printf(&a->text, "n.%u = add n.%u, one\n", depth, depth);
    if (below(a, 4) == 0)
        write_lines(a, "D = load [p]\n"); /* which is in flight as the loop starts */
    write_label(a, top);
    if (kind == 0) {
        text_printf(&a->text, "c = eq n.%u, one\n", depth);
        write_jump(a, "cond_jump c,", end);
    }
    write_work(a, 6, false);
    if (depth < DEEPEST && below(a, 2))
        write_part(a, depth + 1, end);
    write_lines(a, below(a, 4) ? "p = add p, one\nq = add q, one\n" : "P = add p, one\n");
    text_printf(&a->text, "n.%u = %s n.%u, one\n", depth, kind == 1 ? "shr" : "sub", depth);
    if (kind == 2)
        text_printf(&a->text, "c = and d.0, mask\nc = select c, n.%u, c\n", depth);
    const char *again = arena_printf(a->text.arena, "cond_jump n.%u,", depth);
    write_jump(a, kind == 0 ? "jump" : kind == 2 ? "cond_jump c," : again, top);
    write_label(a, end);
}

static void write_out_of_line(Author *a, uint32_t there, uint32_t back)
{
    if (below(a, 2))
        write_branch(a, there);
    else
        write_jump(a, "jump", there);
    write_label(a, back);
    Text here = a->text;
    a->text = a->elsewhere;
    write_label(a, there);
    write_work(a, 4, below(a, 2));
    write_jump(a, "jump", back);
    a->elsewhere = a->text;
    a->text = here;
}

static void write_part(Author *a, uint32_t depth, uint32_t way_out)
{
    uint32_t other = a->labels++, join = a->labels++;
    switch (below(a, 8)) {
    case 0:
    case 1:
        write_branch(a, join);
        if (below(a, 6))
            write_arm(a, depth, way_out);
        write_label(a, join);
        break;
    case 2:
        write_branch(a, other);
        write_arm(a, depth, way_out);
        write_jump(a, "jump", join);
        write_label(a, other);
        write_arm(a, depth, way_out);
        write_label(a, join);
        break;
    case 3:
        write_lines(a, "c = and D, mask\nc = eq c, one\n");
        write_jump(a, "cond_jump c,", way_out);
        break;
    case 4:
        write_out_of_line(a, other, join);
        break;
    default:
        write_loop(a, depth);
    }
    write_work(a, 5, false);
}

const char *random_branchy_text(Fixture *f, Random *random)
{
    uint32_t target = random_below(random, COUNT_OF(targets));
    Author a = {random,
                targets[target],
                .logs = target == 0 || target + 1 == COUNT_OF(targets),
                .text.arena = f->arena,
                .elsewhere.arena = f->arena,
                .labels = 2};
    text_printf(&a.text,
                "%s\n.memory %u\n.name d[5] = $0\n.name n[3] = $5\n.word p, q, t, c, one, mask\n%s"
                "one = const 1\nmask = const 15\np = const 20\nq = const 40\n",
                a.target.directives, MEMORY, a.target.vectors ? ".vector v, w\n" : "");
    for (uint32_t parts = 1 + below(&a, 4); parts--;)
        write_part(&a, 0, 0);
    write_label(&a, 0);
    for (uint32_t i = below(&a, 3); i < 5; i++)
        text_printf(&a.text, "t = const %u\nstore [t], d.%u\n", RESULTS + i, i);
    if (a.target.vectors)
        text_printf(&a.text, "t = const %u\nvstore [t], v\n", RESULTS + 8);
    if (a.elsewhere.size && below(&a, 2))
        write_jump(&a, "jump", 1);
    else if (a.elsewhere.size)
        text_puts(&a.text, "halt\n");
    text_printf(&a.text, "%sl1:\n", text_string(&a.elsewhere));
    return text_string(&a.text);
}

State *random_branchy_state(Fixture *f, const Program *program, Random *random,
                            uint32_t most_rounds)
{
    State *state = program_start(f->arena, program);
    uint32_t range = random_below(random, 2) ? 20 : UINT32_MAX;
    for (uint32_t at = 0; at < MEMORY; at++)
        state->memory[at] = random_below(random, at < CONTROLS ? most_rounds : range);
    for (uint32_t at = POINTERS; at < POINTERS + 2; at++)
        state->memory[at] = DATA + random_below(random, 6);
    for (uint32_t at = 0; at < state->scratch_words; at++)
        state->scratch[at] = random_below(random, range);
    return state;
}
