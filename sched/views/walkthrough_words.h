/* The sentences of a walkthrough. */
#pragma once

#include "sched/views/walkthrough.h"

/* Gives a part that has been played back its ending, and its attempts and steps their texts. */
void word_part(Arena *arena, WalkPart *part);
