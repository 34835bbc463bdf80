/* The parts that SVG charts share: a heading, scales with round ticks, and labels. */
#pragma once

#include "sim/support/text.h"

/* In pixels. A narrow chart suits a phone. */
enum { WIDE_CHART = 880, NARROW_CHART = 360 };

#define INK "#1c1c1c"
#define SOFT_INK "#5c5c5c"

/* A picture that grows downwards. */
typedef struct {
    Text *out;
    double width, height;
    double margin; /* at either side */
} Sheet;

/* The plotting area, in pixels. */
typedef struct {
    double left, right, top, bottom;
} Box;

/* Maps values from low..high to pixels from..to. */
typedef struct {
    double low, high, step; /* a step of 0 makes it logarithmic */
    double from, to;
} Scale;

/* With round ends. It starts at 0, unless most / least exceeds `ratio`: then it is logarithmic. */
Scale scale_from_zero(double least, double most, double ratio, double from, double to);

/* Just the values and a margin, with ticks no closer than `finest`. `ratio` is as above. */
Scale scale_around(double least, double most, double ratio, double finest, double from, double to);

double scale_at(const Scale *scale, double value);

/* Users' text, escaped. `attributes` are ours. `anchor` is start, middle or end. */
void chart_text(Text *out, double x, double y, const char *anchor, const char *attributes,
                const char *text);

/* These add to the bottom of the sheet. Lines break between words. */
void sheet_title(Sheet *sheet, const char *title);
void sheet_note(Sheet *sheet, const char *color, const char *note);

/* Grid lines, tick labels and the name of an axis. */
void chart_y_axis(const Sheet *sheet, Box box, const Scale *scale, const char *name);
void chart_x_axis(const Sheet *sheet, Box box, const Scale *scale, const char *name);

/* About how many pixels `text` takes at a font size. */
double text_pixels(const char *text, double size);
