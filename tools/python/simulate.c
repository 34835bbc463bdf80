/* The parts of Program.simulate(): a list's words in, the run, and the words out. */
#include <stdbool.h>

#include "tools/python/glue.h"

static const double TICK_SECONDS = 0.1;

int glue_read_words(PyObject *list, uint32_t *words)
{
    for (ssize_t i = 0, count = PyList_Size(list); i < count; i++) {
        PyObject *item = PyList_GetItem(list, i);
        int overflow;
        long long value =
            type_of(item) == &PyLong_Type ? PyLong_AsLongLongAndOverflow(item, &overflow) : -1;
        if (value < 0 || value > UINT32_MAX)
            return 0;
        words[i] = (uint32_t)value;
    }
    return 1;
}

void glue_update_words(PyObject *list, const uint32_t *before, const uint32_t *after)
{
    for (ssize_t i = 0, count = PyList_Size(list); i < count; i++) {
        if (after[i] == before[i])
            continue;
        PyObject *word = PyLong_FromUnsignedLong(after[i]);
        if (!word || PyList_SetItem(list, i, word) != 0)
            return;
    }
}

typedef struct {
    vliw_job *job;
    PyObject *tick;
    PyThreadState *thread;
    bool raised;
} Execution;

static void on_progress(void *context, const vliw_activity *activity)
{
    Execution *execution = context;
    if (execution->raised || activity->seconds == 0) /* a phase is only beginning */
        return;
    PyEval_RestoreThread(execution->thread);
    PyObject *answer =
        PyErr_CheckSignals() ? NULL : PyObject_CallFunctionObjArgs(execution->tick, NULL);
    execution->raised = !answer;
    Py_DecRef(answer);
    execution->thread = PyEval_SaveThread();
    if (execution->raised) {
        vliw_interrupt(execution->job);
        vliw_interrupt(execution->job); /* a second one ends the run at once */
    }
}

int glue_execute(vliw_job *job, const vliw_result *program, vliw_result **result, PyObject *tick)
{
    Execution execution = {job, tick, PyEval_SaveThread(), false};
    vliw_set_host(job, &(vliw_host){.size = sizeof(vliw_host),
                                    .context = &execution,
                                    .progress = on_progress,
                                    .progress_seconds = TICK_SECONDS});
    int status = vliw_execute(job, program, result);
    vliw_set_host(job, NULL);
    PyEval_RestoreThread(execution.thread);
    return status;
}
