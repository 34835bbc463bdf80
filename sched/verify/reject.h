/* How the checks report. */
#pragma once

#include "sim/support/diag.h"

/* Reports a fault in finished work. Returns false. */
bool verify_reject(Diags *diags, Location at, const char *fault);
