/* Playing one logged attempt back. It decides nothing: it only keeps track of what the log says. */
#pragma once

#include "sched/views/walkthrough.h"

/* Fills in up to `most` of the attempt's steps that issue within `window`. For the
 * kept attempt it adds the last step, and sets the part's `cycle` and `choice`. */
void replay_attempt(Arena *arena, WalkPart *part, WalkAttempt *attempt, Window window,
                    uint32_t most);
