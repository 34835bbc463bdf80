/* Counting down early in a loop that holds a branch or another loop.
 *
 * A `loop` tests the count that its iteration began with, which suits pipelining. A loop of several
 * blocks is not pipelined, and its last block would spend a cycle on keeping the old count for the
 * jump. So it lowers the count in its first block, and tests the result:
 *
 *     n = PHI 7, m                     n = PHI 8, m
 *     IF ... END             =>        m = sub n, 1
 *     m = sub n, 1                     IF ... END
 *     REPEAT n                         REPEAT m
 */
#pragma once

#include "sched/ir/code.h"

/* Takes and gives tidy code, not yet lowered; `code` itself if nothing changes. When `pipelining`,
 * loops of one block stay as they are. */
const Code *code_count_down_early(Arena *arena, const Code *code, bool pipelining);
