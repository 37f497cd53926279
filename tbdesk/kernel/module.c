/* The extension's functions. interface.py says what each does. */
#include "columns_type.h"
#include "decimals.h"
#include "extremes.h"
#include "fields.h"
#include "framing.h"
#include "integers.h"
#include "traces.h"
#include "wandb.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* Below this size, releasing the GIL and waiting to get it back costs more than the work. */
#define MIN_SIZE_TO_RELEASE_GIL (64 << 10)
#define MAX_WANDB_CHUNK_SIZE (1 << 20)

static PyThreadState *release_gil_for(Py_ssize_t size) {
    return size >= MIN_SIZE_TO_RELEASE_GIL ? PyEval_SaveThread() : NULL;
}

static void reacquire_gil(PyThreadState *state) {
    if (state) PyEval_RestoreThread(state);
}

static PyObject *checksum_with(Crc32c method, PyObject *args) {
    Py_buffer data;
    unsigned int crc = 0;
    PyThreadState *state;
    if (!PyArg_ParseTuple(args, "y*|I", &data, &crc)) return NULL;
    state = release_gil_for(data.len);
    crc = method(crc, data.buf, (size_t)data.len);
    reacquire_gil(state);
    PyBuffer_Release(&data);
    return PyLong_FromUnsignedLong(crc);
}

static PyObject *checksum(PyObject *module, PyObject *args) {
    (void)module;
    return checksum_with(crc32c, args);
}

static PyObject *portable_checksum(PyObject *module, PyObject *args) {
    (void)module;
    return checksum_with(crc32c_portable, args);
}

static PyObject *find_header(PyObject *module, PyObject *args) {
    Py_buffer chunk;
    Py_ssize_t at = 0;
    PyThreadState *state;
    (void)module;
    if (!PyArg_ParseTuple(args, "y*", &chunk)) return NULL;
    state = release_gil_for(chunk.len);
    while (at + HEADER_SIZE <= chunk.len && !is_header((const uint8_t *)chunk.buf + at)) at++;
    reacquire_gil(state);
    if (at + HEADER_SIZE > chunk.len) at = -1;
    PyBuffer_Release(&chunk);
    return PyLong_FromSsize_t(at);
}

static PyObject *count_records(PyObject *module, PyObject *args) {
    Py_buffer chunk;
    Py_ssize_t taken = 0, count = 0;
    const uint8_t *start;
    int verify;
    Bytes payload;
    PyThreadState *state;
    (void)module;
    if (!PyArg_ParseTuple(args, "y*p", &chunk, &verify)) return NULL;
    start = chunk.buf;
    state = release_gil_for(chunk.len);
    for (; frame_record(start + taken, start + chunk.len, &payload) && (!verify || is_intact(payload)); count++)
        taken += FRAME_SIZE + (Py_ssize_t)payload.size;
    reacquire_gil(state);
    PyBuffer_Release(&chunk);
    return Py_BuildValue("nn", taken, count);
}

static void smooth_in_place(uint8_t *cells, size_t count, double weight, double state[2]) {
    double mean = state[0], decay = state[1], share = 1 - weight;
    size_t i;
    for (i = 0; i < count; i++) {
        double value = double_from_bits(load64(cells + 8 * i));
        if (!isfinite(value)) continue;
        if (decay > 1e-20) { /* below that, decay changes nothing, and would soon be a slow denormal */
            decay *= weight;
            share = (1 - weight) / (1 - decay);
        }
        if (value != mean) mean = mean * (1 - share) + value * share;
        memcpy(cells + 8 * i, &mean, 8);
    }
    state[0] = mean;
    state[1] = decay;
}

static PyObject *smooth(PyObject *module, PyObject *args) {
    Py_buffer values;
    double weight, average[2] = {0, 1};
    PyThreadState *state;
    (void)module;
    if (!PyArg_ParseTuple(args, "w*d|(dd)", &values, &weight, &average[0], &average[1])) return NULL;
    state = release_gil_for(values.len);
    smooth_in_place(values.buf, (size_t)values.len / 8, weight, average);
    reacquire_gil(state);
    PyBuffer_Release(&values);
    return Py_BuildValue("dd", average[0], average[1]);
}

static PyObject *extremes(PyObject *module, PyObject *args) {
    Py_buffer values, starts, marks;
    PyThreadState *state;
    (void)module;
    if (!PyArg_ParseTuple(args, "y*y*w*", &values, &starts, &marks)) return NULL;
    state = release_gil_for(values.len);
    if (values.len / 8 == marks.len)
        mark_extremes(values.buf, (size_t)marks.len, starts.buf, (size_t)starts.len / 8, marks.buf);
    reacquire_gil(state);
    PyBuffer_Release(&values);
    PyBuffer_Release(&starts);
    PyBuffer_Release(&marks);
    Py_RETURN_NONE;
}

static PyObject *parse_integers(PyObject *module, PyObject *args) {
    Py_buffer text, cells;
    Py_ssize_t columns;
    char terminator;
    size_t taken = 0, rows = 0;
    (void)module;
    if (!PyArg_ParseTuple(args, "y*ncw*", &text, &columns, &terminator, &cells)) return NULL;
    if (columns > 0) {
        Bytes bytes = {text.buf, (size_t)text.len};
        PyThreadState *state = release_gil_for(text.len);
        rows = parse_rows(bytes, (size_t)columns, (uint8_t)terminator, cells.buf, (size_t)(cells.len / 8 / columns), &taken);
        reacquire_gil(state);
    }
    PyBuffer_Release(&text);
    PyBuffer_Release(&cells);
    return Py_BuildValue("nn", (Py_ssize_t)taken, (Py_ssize_t)rows);
}

static PyObject *parse_decimals(PyObject *module, PyObject *args) {
    Py_buffer text, cells, counts;
    Py_ssize_t columns;
    size_t lines = 0;
    (void)module;
    if (!PyArg_ParseTuple(args, "y*nw*w*", &text, &columns, &cells, &counts)) return NULL;
    if (columns > 0 && columns <= INT8_MAX) {
        Bytes bytes = {text.buf, (size_t)text.len};
        Py_ssize_t rows = cells.len / 8 / columns;
        PyThreadState *state = release_gil_for(text.len);
        lines = parse_lines(bytes, (size_t)columns, cells.buf, counts.buf, (size_t)(rows < counts.len ? rows : counts.len));
        reacquire_gil(state);
    }
    PyBuffer_Release(&text);
    PyBuffer_Release(&cells);
    PyBuffer_Release(&counts);
    return PyLong_FromSize_t(lines);
}

static PyObject *find_fields(PyObject *module, PyObject *args) {
    Py_buffer text, ends;
    Py_ssize_t width;
    char separator;
    size_t rows = 0;
    (void)module;
    if (!PyArg_ParseTuple(args, "y*cnw*", &text, &separator, &width, &ends)) return NULL;
    if (width > 0 && text.len <= INT32_MAX) {
        Bytes bytes = {text.buf, (size_t)text.len};
        PyThreadState *state = release_gil_for(text.len);
        rows = find_field_ends(bytes, (uint8_t)separator, (size_t)width, ends.buf, (size_t)(ends.len / 4 / width));
        reacquire_gil(state);
    }
    PyBuffer_Release(&text);
    PyBuffer_Release(&ends);
    return PyLong_FromSize_t(rows);
}

static PyObject *parse_float_rows(PyObject *module, PyObject *args) {
    Py_buffer text, cells;
    char separator;
    Py_ssize_t width;
    size_t rows = 0;
    (void)module;
    if (!PyArg_ParseTuple(args, "y*cnw*", &text, &separator, &width, &cells)) return NULL;
    if (width > 0) {
        Bytes bytes = {text.buf, (size_t)text.len};
        PyThreadState *state = release_gil_for(text.len);
        rows = read_float_rows(bytes, (uint8_t)separator, (size_t)width, cells.buf, (size_t)(cells.len / 8 / width));
        reacquire_gil(state);
    }
    PyBuffer_Release(&text);
    PyBuffer_Release(&cells);
    return PyLong_FromSize_t(rows);
}

static PyObject *parse_fields(PyObject *module, PyObject *args) {
    Py_buffer text, bounds, cells;
    Bytes bytes;
    int kind;
    ptrdiff_t rows;
    (void)module;
    if (!PyArg_ParseTuple(args, "y*y*iw*", &text, &bounds, &kind, &cells)) return NULL;
    bytes.data = text.buf;
    bytes.size = (size_t)text.len;
    rows = read_fields(bytes, bounds.buf, (size_t)(bounds.len < cells.len ? bounds.len : cells.len) / 8, kind, cells.buf);
    PyBuffer_Release(&text);
    PyBuffer_Release(&bounds);
    PyBuffer_Release(&cells);
    return rows < 0 ? PyErr_NoMemory() : PyLong_FromSsize_t(rows);
}

static PyObject *scan_traces(PyObject *module, PyObject *args) {
    Py_buffer chunk, rows;
    size_t taken = 0, count = 0;
    (void)module;
    if (!PyArg_ParseTuple(args, "y*w*", &chunk, &rows)) return NULL;
    if (chunk.len <= INT32_MAX) {
        Bytes bytes = {chunk.buf, (size_t)chunk.len};
        PyThreadState *state = release_gil_for(chunk.len);
        count = find_traces(bytes, rows.buf, (size_t)rows.len / 40, &taken);
        reacquire_gil(state);
    }
    PyBuffer_Release(&chunk);
    PyBuffer_Release(&rows);
    return Py_BuildValue("nn", (Py_ssize_t)taken, (Py_ssize_t)count);
}

static PyObject *wandb_result(const WandbScan *scan) {
    PyObject *names = PyList_New((Py_ssize_t)scan->name_count);
    size_t i;
    for (i = 0; names && i < scan->name_count; i++) {
        PyObject *name = PyBytes_FromStringAndSize((const char *)scan->text + scan->names[i].start, scan->names[i].size);
        if (!name || PyList_SetItem(names, (Py_ssize_t)i, name)) Py_CLEAR(names);
    }
    if (!names) return NULL;
    return Py_BuildValue(
        "nNNNN", (Py_ssize_t)scan->taken,
        PyBytes_FromStringAndSize((const char *)scan->records, (Py_ssize_t)(scan->record_count * sizeof *scan->records)),
        PyBytes_FromStringAndSize((const char *)scan->codes, (Py_ssize_t)(scan->cell_count * sizeof *scan->codes)),
        PyBytes_FromStringAndSize((const char *)scan->values, (Py_ssize_t)(scan->cell_count * sizeof *scan->values)),
        names);
}

static PyObject *scan_wandb(PyObject *module, PyObject *args) {
    Py_buffer chunk;
    unsigned long long offset;
    Bytes bytes;
    WandbScan scan;
    PyThreadState *state;
    PyObject *result;
    int has_memory;
    (void)module;
    if (!PyArg_ParseTuple(args, "y*K", &chunk, &offset)) return NULL;
    bytes.data = chunk.buf;
    bytes.size = chunk.len < MAX_WANDB_CHUNK_SIZE ? (size_t)chunk.len : MAX_WANDB_CHUNK_SIZE;
    state = release_gil_for(chunk.len);
    has_memory = wandb_scan(bytes, offset, &scan);
    reacquire_gil(state);
    PyBuffer_Release(&chunk);
    result = has_memory ? wandb_result(&scan) : PyErr_NoMemory();
    wandb_free(&scan);
    return result;
}

static PyObject *release_memory(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    free_spare_workspaces();
#ifdef __GLIBC__
    Py_BEGIN_ALLOW_THREADS
    malloc_trim(0);
    Py_END_ALLOW_THREADS
#endif
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"crc32c", checksum, METH_VARARGS, NULL},
    {"crc32c_portable", portable_checksum, METH_VARARGS, NULL},
    {"find_header", find_header, METH_VARARGS, NULL},
    {"count_records", count_records, METH_VARARGS, NULL},
    {"smooth", smooth, METH_VARARGS, NULL},
    {"mark_extremes", extremes, METH_VARARGS, NULL},
    {"parse_integers", parse_integers, METH_VARARGS, NULL},
    {"parse_decimals", parse_decimals, METH_VARARGS, NULL},
    {"find_fields", find_fields, METH_VARARGS, NULL},
    {"parse_fields", parse_fields, METH_VARARGS, NULL},
    {"parse_float_rows", parse_float_rows, METH_VARARGS, NULL},
    {"scan_traces", scan_traces, METH_VARARGS, NULL},
    {"scan_wandb", scan_wandb, METH_VARARGS, NULL},
    {"release_memory", release_memory, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, functions, NULL, NULL, NULL, NULL};

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    wandb_prepare();
    if (module && (PyModule_AddStringConstant(module, "NAME", "native") ||
                   PyModule_AddStringConstant(module, "CHECKSUM", crc32c_choose()) || add_columns_type(module)))
        Py_CLEAR(module);
    return module;
}
