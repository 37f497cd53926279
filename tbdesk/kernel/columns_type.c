#include "columns_type.h"

#include <stdlib.h>

#include "cells.h"
#include "events.h"

/* Keeps a column's cells alive for as long as any snapshot uses them. */
typedef struct {
    PyObject_HEAD
    void *cells;
    Py_ssize_t size;
} Block;

typedef struct {
    PyObject_HEAD
    Table table;
    int mindspore;
    int scanning; /* the GIL is released and the table is changing */
} Columns;

static PyTypeObject *block_type;
static uint64_t hash_seed;

static void free_object(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static void block_dealloc(PyObject *self) {
    cells_free(((Block *)self)->cells);
    free_object(self);
}

static int block_getbuffer(PyObject *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, self, ((Block *)self)->cells, ((Block *)self)->size, 1, flags);
}

static int lend_cells(Column *column) {
    Block *block;
    if (column->lent) return 1;
    if (!(block = (Block *)PyType_GenericAlloc(block_type, 0))) return 0;
    block->cells = column->cells;
    block->size = (Py_ssize_t)(3 * column->capacity * sizeof *column->cells);
    Py_XDECREF((PyObject *)column->block);
    column->block = block;
    column->lent = 1;
    return 1;
}

static PyObject *columns_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    Columns *self;
    unsigned long long first_offset;
    int mindspore;
    (void)keywords;
    if (!PyArg_ParseTuple(args, "Kp", &first_offset, &mindspore)) return NULL;
    if (!(self = (Columns *)PyType_GenericAlloc(type, 0))) return NULL;
    self->table.seed = hash_seed;
    self->table.first_offset = first_offset;
    self->mindspore = mindspore;
    return (PyObject *)self;
}

static void columns_dealloc(PyObject *self) {
    Table *table = &((Columns *)self)->table;
    size_t i;
    for (i = 0; i < table->count; i++) Py_XDECREF((PyObject *)table->columns[i].block);
    table_free(table);
    free_object(self);
}

static Table *idle_table(PyObject *self) {
    if (!((Columns *)self)->scanning) return &((Columns *)self)->table;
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
    unsigned long long offset, file_size, room = UINT64_MAX;
    size_t taken = 0;
    int succeeded = 0;
    if (!PyArg_ParseTuple(args, "y*KK|K", &chunk, &offset, &file_size, &room)) return NULL;
    if ((table = idle_table(self))) {
        table->file_size = file_size;
        table->room = room;
        columns->scanning = 1;
        Py_BEGIN_ALLOW_THREADS
        succeeded = scan_events(table, as_bytes(chunk.buf, chunk.len), offset, columns->mindspore, &taken);
        Py_END_ALLOW_THREADS
        columns->scanning = 0;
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
    table->room = UINT64_MAX;
    column = table_column(table, as_bytes(tag, tag_size), form, as_bytes(plugin, plugin_size));
    if (!column || !column_append(table, column, (uint64_t)step, bits_of_double(time),
                                  form == FORM_SCALAR ? bits_of_double(value) : (uint64_t)value))
        return PyErr_NoMemory();
    Py_RETURN_NONE;
}

static const char *text_of(Bytes bytes) { return bytes.size ? (const char *)bytes.data : ""; }

static PyObject *columns_changes(PyObject *self, PyObject *unused) {
    Table *table = idle_table(self);
    PyObject *changes = table ? PyList_New(0) : NULL;
    size_t i;
    (void)unused;
    for (i = 0; changes && i < table->count; i++) {
        Column *column = &table->columns[i];
        PyObject *change = NULL;
        if (column->size == column->published) continue;
        if (lend_cells(column))
            change = Py_BuildValue("y#iy#nnO", text_of(column->tag), (Py_ssize_t)column->tag.size, column->form,
                                   text_of(column->plugin), (Py_ssize_t)column->plugin.size,
                                   (Py_ssize_t)column->size, (Py_ssize_t)column->non_finite, column->block);
        if (!change || PyList_Append(changes, change)) Py_CLEAR(changes);
        Py_XDECREF(change);
        column->published = column->size;
    }
    return changes;
}

static PyObject *columns_time_span(PyObject *self, PyObject *unused) {
    Table *table = idle_table(self);
    double first = HUGE_VAL, last = -HUGE_VAL;
    size_t i;
    int end;
    (void)unused;
    if (!table) return NULL;
    for (i = 0; i < table->count; i++) {
        const Column *column = &table->columns[i];
        for (end = 0; end < 2 && column->size; end++) {
            double time = double_from_bits(column->cells[column->capacity + (end ? column->size - 1 : 0)]);
            if (column->form != FORM_SCALAR || !isfinite(time)) continue;
            if (time < first) first = time;
            if (time > last) last = time;
        }
    }
    return Py_BuildValue("dd", first, last);
}

static PyMethodDef columns_methods[] = {
    {"scan", columns_scan, METH_VARARGS, NULL},
    {"append", columns_append, METH_VARARGS, NULL},
    {"changes", columns_changes, METH_NOARGS, NULL},
    {"time_span", columns_time_span, METH_NOARGS, NULL},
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
