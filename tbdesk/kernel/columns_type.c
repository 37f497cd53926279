#include "columns_type.h"

#include <stdlib.h>

#include "events.h"
#include "packing.h"
#include "wire.h"

/* Owns the data of a page. Copying it into a bytes object would hold the GIL for too long. */
typedef struct {
    PyObject_HEAD
    void *cells;
    Py_ssize_t size;
} Block;

typedef struct {
    PyObject_HEAD
    Table table;
    int mindspore;
    int is_busy; /* the GIL is released and the table is in use */
} Columns;

static PyTypeObject *block_type;
static uint64_t hash_seed;

#define MAX_SPARE_WORKSPACES 8
#define MIN_BYTES_FOR_WORKSPACE (256 << 10) /* A growing file keeps its columns, and must not hold on to a workspace. */

/* The GIL guards these. */
static uint8_t *spare_workspaces[MAX_SPARE_WORKSPACES];
static size_t spare_count;

void free_spare_workspaces(void) {
    while (spare_count) free(spare_workspaces[--spare_count]);
}

static void free_object(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static void block_dealloc(PyObject *self) {
    free(((Block *)self)->cells);
    free_object(self);
}

static int block_getbuffer(PyObject *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, self, ((Block *)self)->cells, ((Block *)self)->size, 1, flags);
}

static PyObject *columns_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    Columns *self;
    unsigned long long first_offset;
    int mindspore;
    (void)keywords;
    if (!PyArg_ParseTuple(args, "Kp", &first_offset, &mindspore)) return NULL;
    if (!(self = (Columns *)PyType_GenericAlloc(type, 0))) return NULL;
    self->table.seed = hash_seed;
    table_clear(&self->table, first_offset);
    self->mindspore = mindspore;
    return (PyObject *)self;
}

static void columns_dealloc(PyObject *self) {
    Table *table = &((Columns *)self)->table;
    table_free(table);
    if (table->workspace && spare_count < MAX_SPARE_WORKSPACES) spare_workspaces[spare_count++] = table->workspace;
    else free(table->workspace);
    free_object(self);
}

static Table *idle_table(PyObject *self) {
    if (!((Columns *)self)->is_busy) return &((Columns *)self)->table;
    PyErr_SetString(PyExc_RuntimeError, "these columns are in use by another thread");
    return NULL;
}

static Bytes as_bytes(const void *data, Py_ssize_t size) {
    Bytes bytes = {data, (size_t)size};
    return bytes;
}

static PyObject *columns_scan(PyObject *self, PyObject *args) {
    Columns *columns = (Columns *)self;
    Table *table;
    Py_buffer chunk;
    unsigned long long offset, horizon;
    size_t taken = 0;
    int succeeded = 0, ends_step = 0;
    if (!PyArg_ParseTuple(args, "y*KK|p", &chunk, &offset, &horizon, &ends_step)) return NULL;
    if ((table = idle_table(self))) {
        table->horizon = horizon;
        if (!table->workspace && horizon > offset + MIN_BYTES_FOR_WORKSPACE)
            table->workspace = spare_count ? spare_workspaces[--spare_count] : malloc(WORKSPACE_SIZE);
        columns->is_busy = 1;
        Py_BEGIN_ALLOW_THREADS
        succeeded = scan_events(table, as_bytes(chunk.buf, chunk.len), offset, columns->mindspore, ends_step, &taken);
        Py_END_ALLOW_THREADS
        columns->is_busy = 0;
        if (!succeeded) PyErr_NoMemory();
    }
    PyBuffer_Release(&chunk);
    return succeeded ? PyLong_FromSize_t(taken) : NULL;
}

static PyObject *columns_append(PyObject *self, PyObject *args) {
    const char *tag, *plugin;
    Py_ssize_t tag_size, plugin_size;
    int form;
    long long step;
    double time, value;
    Table *table;
    Column *column;
    if (!PyArg_ParseTuple(args, "y#iy#Ldd", &tag, &tag_size, &form, &plugin, &plugin_size, &step, &time, &value) ||
        !(table = idle_table(self)))
        return NULL;
    if (form != FORM_SCALAR && !(value >= 0 && value < 9e15)) return PyErr_Format(PyExc_ValueError, "not an offset");
    column = table_column(table, as_bytes(tag, tag_size), form, as_bytes(plugin, plugin_size));
    if (!column || !column_append(table, column, (uint64_t)step, bits_of_double(time),
                                  form == FORM_SCALAR ? bits_of_double(value) : (uint64_t)value))
        return PyErr_NoMemory();
    Py_RETURN_NONE;
}

static PyObject *columns_declare(PyObject *self, PyObject *args) {
    const char *data;
    Py_ssize_t size;
    uint32_t header[3];
    Table *table;
    Bytes names;
    if (!PyArg_ParseTuple(args, "y#", &data, &size) || !(table = idle_table(self))) return NULL;
    for (names = as_bytes(data, size); names.size >= sizeof header;) {
        Bytes tag;
        memcpy(header, take_bytes(&names, sizeof header).data, sizeof header);
        if ((uint64_t)header[1] + header[2] > names.size) return PyErr_Format(PyExc_ValueError, "not column names");
        tag = take_bytes(&names, header[1]);
        if (!table_column(table, tag, (int)header[0], take_bytes(&names, header[2]))) return PyErr_NoMemory();
    }
    Py_RETURN_NONE;
}

static char *put_bytes(char *at, const void *data, size_t size) {
    if (size) memcpy(at, data, size);
    return at + size;
}

static PyObject *columns_names(PyObject *self, PyObject *unused) {
    Table *table = idle_table(self);
    PyObject *names;
    uint32_t header[3];
    size_t size = 0, i;
    char *at;
    (void)unused;
    if (!table) return NULL;
    for (i = 0; i < table->count; i++)
        size += sizeof header + table->columns[i].tag.size + table->columns[i].plugin.size;
    if (!(names = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size))) return NULL;
    at = PyBytes_AsString(names);
    for (i = 0; i < table->count; i++) {
        const Column *column = &table->columns[i];
        header[0] = (uint32_t)column->form;
        header[1] = (uint32_t)column->tag.size;
        header[2] = (uint32_t)column->plugin.size;
        at = put_bytes(at, header, sizeof header);
        at = put_bytes(at, column->tag.data, column->tag.size);
        at = put_bytes(at, column->plugin.data, column->plugin.size);
    }
    return names;
}

static PyObject *columns_pack(PyObject *self, PyObject *unused) {
    Table *table = idle_table(self);
    PyObject *result = NULL;
    Block *block;
    Page page;
    int succeeded;
    (void)unused;
    if (!table || !(block = (Block *)PyType_GenericAlloc(block_type, 0))) return NULL;
    ((Columns *)self)->is_busy = 1;
    Py_BEGIN_ALLOW_THREADS
    succeeded = pack_page(table, &page);
    Py_END_ALLOW_THREADS
    ((Columns *)self)->is_busy = 0;
    block->cells = page.data;
    block->size = (Py_ssize_t)page.size;
    if (succeeded)
        result = Py_BuildValue("y#Onn", (const char *)page.summaries, (Py_ssize_t)(table->count * sizeof(ChunkSummary)),
                               block, (Py_ssize_t)page.media_end, (Py_ssize_t)page.values_end);
    else PyErr_NoMemory();
    free(page.summaries);
    Py_DECREF((PyObject *)block);
    return result;
}

static PyObject *columns_clear(PyObject *self, PyObject *args) {
    unsigned long long offset;
    Table *table;
    if (!PyArg_ParseTuple(args, "K", &offset) || !(table = idle_table(self))) return NULL;
    table_clear(table, offset);
    Py_RETURN_NONE;
}

static PyObject *columns_count(PyObject *self, PyObject *unused) {
    Table *table = idle_table(self);
    (void)unused;
    return table ? PyLong_FromSize_t(table->count) : NULL;
}

static PyMethodDef columns_methods[] = {
    {"scan", columns_scan, METH_VARARGS, NULL},
    {"append", columns_append, METH_VARARGS, NULL},
    {"declare", columns_declare, METH_VARARGS, NULL},
    {"count", columns_count, METH_NOARGS, NULL},
    {"names", columns_names, METH_NOARGS, NULL},
    {"pack", columns_pack, METH_NOARGS, NULL},
    {"clear", columns_clear, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot columns_slots[] = {
    {Py_tp_new, (void *)columns_new},
    {Py_tp_dealloc, (void *)columns_dealloc},
    {Py_tp_methods, columns_methods},
    {0, NULL},
};

static PyType_Slot block_slots[] = {
    {Py_tp_dealloc, (void *)block_dealloc},
    {Py_bf_getbuffer, (void *)block_getbuffer},
    {0, NULL},
};

static PyType_Spec columns_spec = {"tbdesk.kernel._native.Columns", sizeof(Columns), 0, Py_TPFLAGS_DEFAULT,
                                   columns_slots};
static PyType_Spec block_spec = {"tbdesk.kernel._native.Block", sizeof(Block), 0,
                                 Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, block_slots};

int add_columns_type(PyObject *module) {
    PyObject *columns_type, *salt = PyUnicode_FromString("tbdesk");
    int result;
    if (!salt) return -1;
    hash_seed = (uint64_t)PyObject_Hash(salt);
    Py_DECREF(salt);
    if (!(block_type = (PyTypeObject *)PyType_FromSpec(&block_spec))) return -1;
    if (!(columns_type = PyType_FromSpec(&columns_spec))) return -1;
    result = PyModule_AddObjectRef(module, "Columns", columns_type);
    Py_DECREF(columns_type);
    return result;
}
