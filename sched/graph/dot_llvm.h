/* LLVM in graph files: its names for operations, and its instructions as labels show them. */
#pragma once

#include "sim/machine/machine.h"

typedef struct {
    const char *text;
    const char *result; /* such as "%sum", or NULL */
    const char *opcode;
    /* What tells more than the opcode: "icmp eq", "br label", "llvm.abs", a callee; or NULL. */
    const char *variant;
    Strings operands; /* the values that it names */
    bool on_vectors;
} LlvmInstruction;

typedef ARRAY(LlvmInstruction) LlvmInstructions;

/* Those of a label's lines that are instructions. */
LlvmInstructions llvm_instructions(Arena *arena, Strings lines);

/* The operations that may stand for one of LLVM's names, the closest first and between blanks. It
 * is "none" if no slot is needed, "" if no operation is close, and NULL if the name is not LLVM's.
 */
const char *llvm_operations(const char *name);

bool llvm_reads_memory(const LlvmInstruction *instruction);
bool llvm_writes_memory(const LlvmInstruction *instruction); /* as any function may */
