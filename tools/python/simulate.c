/* The parts of Program.simulate(): a list's words in, the run, and the words out. */
#include <stdbool.h>
#include <stdlib.h>

#include "tools/python/glue.h"

static const double TICK_SECONDS = 0.1;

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

static bool read_words(PyObject *list, uint32_t *words, size_t count)
{
    int overflow;
    for (size_t i = 0; i < count; i++) {
        PyObject *item = PyList_GetItem(list, (ssize_t)i);
        long long value =
            type_of(item) == &PyLong_Type ? PyLong_AsLongLongAndOverflow(item, &overflow) : -1;
        if (value < 0 || value > UINT32_MAX)
            return false;
        words[i] = (uint32_t)value;
    }
    return true;
}

/* Makes a list that holds the words `before` hold the run's memory, which may be longer. */
static void update_words(PyObject *list, const uint32_t *before, size_t given,
                         const vliw_result *result)
{
    size_t count;
    const uint32_t *after = vliw_get_buffer(result, "memory", &count);
    for (size_t i = 0; i < count; i++) {
        if (i < given && after[i] == before[i])
            continue;
        PyObject *word = PyLong_FromUnsignedLong(after[i]);
        if (!word)
            return;
        int failed = i < given ? PyList_SetItem(list, (ssize_t)i, word) : PyList_Append(list, word);
        if (i >= given)
            Py_DecRef(word);
        if (failed)
            return;
    }
}

int glue_simulate(vliw_job *job, const vliw_result *program, PyObject *list, uint64_t *cycles,
                  PyObject *tick)
{
    size_t count = (size_t)PyList_Size(list);
    uint32_t *words = malloc((count + 1) * sizeof *words);
    vliw_result *result = NULL;
    int status = !words                           ? VLIW_NO_MEMORY
                 : read_words(list, words, count) ? vliw_input(job, "memory", words, count)
                                                  : GLUE_NOT_WORDS;
    if (status == VLIW_OK)
        status = glue_execute(job, program, &result, tick);
    if (status == VLIW_OK && !PyErr_Occurred())
        update_words(list, words, count, result);
    *cycles = vliw_get_figure(result, VLIW_CYCLES);
    vliw_result_free(result);
    free(words);
    return status;
}
