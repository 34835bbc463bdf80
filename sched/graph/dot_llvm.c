#include "sched/graph/dot_llvm.h"

#include <string.h>
#include <strings.h>

#include "sim/support/text.h"

/* Whether `word` is among those of `list`, which has a comma after each. */
static bool is_among(const char *word, const char *list)
{
    size_t size = strlen(word);
    for (const char *p = list; *p; p = strchr(p, ',') + 1)
        if (strncasecmp(p, word, size) == 0 && p[size] == ',')
            return true;
    return false;
}

/* Names that are ours too, such as add and fmul, need no row. */
const char *llvm_operations(const char *name)
{
    static const struct {
        const char *names, *operations;
    } rows[] = {
        {"phi,alloca,freeze,unreachable,br label,extractvalue,insertvalue,", "none"},
        {"zext,sext,trunc,fpext,fptrunc,bitcast,ptrtoint,inttoptr,addrspacecast,", "none"},
        {"llvm.dbg,llvm.lifetime,llvm.assume,llvm.expect,", "none"},
        {"getelementptr,gep,", "add"},
        {"udiv,", "div"},
        {"urem,", "rem"},
        {"sdiv,", "sdiv div"},
        {"srem,", "srem rem"},
        {"lshr,", "shr"},
        {"ashr,", "sra shr"},
        {"icmp eq,", "eq lt"},
        {"icmp ne,", "ne eq lt"},
        {"icmp ule,icmp uge,", "le lt"},
        {"icmp slt,icmp sgt,", "slt lt"},
        {"icmp sle,icmp sge,", "sle slt lt"},
        {"icmp,", "lt"},
        {"fcmp oeq,fcmp one,fcmp ueq,fcmp une,", "feq flt"},
        {"fcmp ole,fcmp oge,fcmp ule,fcmp uge,", "fle flt"},
        {"fcmp,", "flt"},
        {"fneg,", "xor"},
        {"llvm.fabs,", "and"},
        {"sitofp,uitofp,", "itof"},
        {"fptosi,fptoui,", "ftoi"},
        {"br,", "cond_jump"},
        {"ret,switch,indirectbr,", "jump_indirect jump"},
        {"shufflevector,", "shuffle"},
        {"llvm.fmuladd,llvm.fma,fmuladd,", "fmadd"},
        {"llvm.sqrt,", "fsqrt"},
        {"llvm.minnum,", "fmin"},
        {"llvm.maxnum,", "fmax"},
        {"llvm.abs,", "abs"},
        {"llvm.smin,", "smin min"},
        {"llvm.smax,", "smax max"},
        {"llvm.umin,umin,", "min"},
        {"llvm.umax,umax,", "max"},
        {"llvm.ctlz,", "clz"},
        {"llvm.cttz,", "ctz"},
        {"llvm.ctpop,", "popcount"},
        {"llvm.fshl,llvm.fshr,", "rotl"},
        {"call,invoke,frem,fence,atomicrmw,cmpxchg,extractelement,insertelement,va_arg,", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows) && !strchr(name, ','); i++)
        if (is_among(name, rows[i].names))
            return rows[i].operations;
    return NULL;
}

/* The length of a name such as for.body or "a b". */
static size_t name_size(const char *start)
{
    const char *p = start, *closing = *p == '"' ? strchr(p + 1, '"') : NULL;
    if (closing)
        return (size_t)(closing + 1 - start);
    while (is_name_character(*p) || (*p && strchr(".$-", *p)))
        p++;
    return (size_t)(p - start);
}

static const char *take_name(Arena *arena, const char **p)
{
    size_t size = name_size(*p);
    const char *name = arena_strndup(arena, *p, size);
    *p += size + strspn(*p + size, " ");
    return name;
}

/* An intrinsic goes without its types: llvm.abs for llvm.abs.i32. */
static const char *callee(Arena *arena, const char *rest)
{
    static const char intrinsic[] = "llvm.";
    for (const char *p = strchr(rest, '@'); p; p = strchr(p + 1, '@')) {
        size_t size = name_size(p + 1), skipped = strlen(intrinsic);
        if (!size || p[1 + size] != '(')
            continue;
        if (strncmp(p + 1, intrinsic, skipped) == 0)
            size = skipped + strcspn(p + 1 + skipped, ".(");
        return arena_strndup(arena, p + 1, size);
    }
    return NULL;
}

static const char *variant_of(Arena *arena, const char *opcode, const char *rest)
{
    if (is_among(opcode, "call,invoke,"))
        return callee(arena, rest);
    if (!is_among(opcode, "icmp,fcmp,br,"))
        return NULL;
    const char *word = take_name(arena, &rest);
    while (is_among(word, "samesign,fast,nnan,ninf,nsz,arcp,contract,afn,reassoc,"))
        word = take_name(arena, &rest);
    const char *variant = arena_printf(arena, "%s %s", opcode, word);
    return llvm_operations(variant) ? variant : NULL;
}

/* Whether its first type is one such as <4 x i32>, and not a pointer to that. */
static bool is_on_vectors(const char *opcode, const char *rest)
{
    const char *type = rest + strcspn(rest, "<,%");
    return *type == '<' && is_digit(type[1]) && !is_among(opcode, "getelementptr,");
}

static bool read_instruction(Arena *arena, const char *line, LlvmInstruction *instruction)
{
    const char *p = line, *result = NULL;
    if (*p == '%') {
        size_t size = 1 + name_size(p + 1);
        if (strncmp(p + size, " = ", 3) != 0)
            return false;
        result = arena_strndup(arena, p, size);
        p += size + 3;
    }
    const char *opcode = take_name(arena, &p);
    if (is_among(opcode, "tail,musttail,notail,"))
        opcode = take_name(arena, &p);
    bool has_effect =
        is_among(opcode, "ret,fence,") ||
        (strpbrk(p, "%@") && is_among(opcode, "store,br,switch,indirectbr,call,invoke,"));
    if (result ? !is_name_character(*opcode) || is_digit(*opcode) : !has_effect)
        return false;
    *instruction = (LlvmInstruction){line, result, opcode, variant_of(arena, opcode, p),
                                     .on_vectors = is_on_vectors(opcode, p)};
    for (p = strchr(p, '%'); p; p = strchr(p + 1, '%'))
        PUSH(arena, &instruction->operands, arena_strndup(arena, p, 1 + name_size(p + 1)));
    return true;
}

LlvmInstructions llvm_instructions(Arena *arena, Strings lines)
{
    LlvmInstructions instructions = {0};
    LlvmInstruction instruction;
    for (uint32_t i = 0; i < lines.count; i++)
        if (read_instruction(arena, lines.items[i], &instruction))
            PUSH(arena, &instructions, instruction);
    return instructions;
}

bool llvm_reads_memory(const LlvmInstruction *instruction)
{
    return is_among(instruction->opcode, "load,");
}

bool llvm_writes_memory(const LlvmInstruction *instruction)
{
    if (is_among(instruction->opcode, "call,invoke,"))
        return !instruction->variant || !llvm_operations(instruction->variant);
    return is_among(instruction->opcode, "store,atomicrmw,cmpxchg,fence,");
}
