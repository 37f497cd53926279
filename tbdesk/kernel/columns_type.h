/* The Python type that wraps columns.h. */
#ifndef TBDESK_COLUMNS_TYPE_H
#define TBDESK_COLUMNS_TYPE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

int add_columns_type(PyObject *module);
void free_spare_workspaces(void);

#endif
