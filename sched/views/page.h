/* The HTML report: one page that holds its style, script and data. See sched/web. */
#pragma once

#include "sched/views/drawing.h"
#include "sched/views/recording.h"
#include "sched/views/walkthrough.h"
#include "sim/access/profile.h"
#include "sim/gpu/roofline.h"
#include "sim/support/json_writer.h"

typedef struct {
    const Facts *facts; /* explained */
    const Recording *recording;
    Strings printed; /* the buffers to show */

    /* Each of these is NULL where it does not apply. */
    const Walkthrough *steps;
    const MemoryProfile *memory;
    const Roofline *roofline;
    const Drawing *drawing;
    const char *graph_svg;  /* of the drawing */
    const char *graph_note; /* why there is no picture */
} Page;

void write_page(Text *out, const Page *page);

/* The keys that the page's script reads, as sched/web/types/data.d.ts describes them. */
void json_page(Arena *arena, JsonWriter *json, const Page *page);
