/* Reading text files however they were saved, and finding the bundled ones. */
#pragma once

#include "sim/support/control.h"

/* Reads a whole file; "-" is standard input. See source_decode(). */
const Source *source_read(Arena *arena, const char *path, const Control *control, Diags *diags);

/* Drops a byte-order mark, turns UTF-16 and Latin-1 into UTF-8, and makes line ends "\n".
 * Binary data is refused. */
const Source *source_decode(Arena *arena, const char *name, const char *bytes, size_t size,
                            Diags *diags);

/* The start of line `line` and its length without the newline, or NULL. */
const char *source_line(const Source *source, uint32_t line, size_t *length);
Location source_location(const Source *source, size_t offset);

/* Whether `path` ends in `extension` (".vk"), in any letter case. */
bool has_extension(const char *path, const char *extension);

/* The files of kernels/ and configs/, by name, up to an entry whose name is NULL. */
extern const Source bundled_files[];

/* The bundled file called `stem` + `extension`, or NULL. */
const Source *bundled_find(const char *stem, const char *extension);

/* The stems of the bundled files that have `extension`. */
Strings bundled_stems(Arena *arena, const char *extension);
