/* Signals. Ctrl-C quits, except during work that can stop early and still give an answer. */
#pragma once

#include <stdbool.h>

void interrupt_install(void);

/* While patient, the first Ctrl-C only sets interrupted(), and the second quits.
 * Turning it on forgets an earlier Ctrl-C. */
void interrupt_patient(bool patient);
bool interrupted(void);

/* From now on a patient Ctrl-C prints no notice, for a command in which it is an ordinary key. */
void interrupt_quietly(void);

/* The unfinished file to remove if a signal ends the process, or NULL. */
void interrupt_removes(const char *path);
