/* Reads one Summary.Value. formats/events/decoding.py is the specification. */
#ifndef TBDESK_SUMMARY_H
#define TBDESK_SUMMARY_H

#include "bytes.h"

typedef struct {
    Bytes tag, plugin;
    int form;
    double scalar;
    Bytes raw; /* the scalar's bytes in the record, if it is a float32 or float64 */
} Value;

/* Returns 0 for anything malformed or unusual, which is left to protobuf. */
int read_value(Bytes message, int mindspore, Value *value);

#endif
