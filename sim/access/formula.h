/* A request from formulas in `lane`, such as "0x1000 + 128 * lane". The operators and their order
 * are the kernel language's, on signed 64-bit numbers. Division rounds down. */
#pragma once

#include "sim/access/request.h"

/* Fills in the addresses of the request's lanes. A lane is idle where `active`, which may be NULL,
 * gives 0. */
bool formula_request(const Source *address, const Source *active, Request *request, Diags *diags);
