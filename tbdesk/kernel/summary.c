#include "summary.h"

#include <math.h>

#include "columns.h"
#include "wire.h"

enum { NOT_NUMERIC, FLOAT32, FLOAT64, FLOAT16, BFLOAT16, SIGNED, UNSIGNED, BOOLEAN };
enum { INT_LIST = 7 }; /* holds int32 values, whatever the dtype */

typedef struct {
    uint8_t encoding, size, list; /* `list` is the number of the TensorProto field with its elements */
} Dtype;

static const Dtype DTYPES[] = {
    [1] = {FLOAT32, 4, 5},   [2] = {FLOAT64, 8, 6},    [3] = {SIGNED, 4, 7},     [4] = {UNSIGNED, 1, 7},
    [5] = {SIGNED, 2, 7},    [6] = {SIGNED, 1, 7},     [9] = {SIGNED, 8, 10},    [10] = {BOOLEAN, 1, 11},
    [11] = {SIGNED, 1, 7},   [12] = {UNSIGNED, 1, 7},  [13] = {SIGNED, 4, 7},    [14] = {BFLOAT16, 2, 13},
    [15] = {SIGNED, 2, 7},   [16] = {UNSIGNED, 2, 7},  [17] = {UNSIGNED, 2, 7},  [19] = {FLOAT16, 2, 13},
    [22] = {UNSIGNED, 4, 16}, [23] = {UNSIGNED, 8, 17},
};

static double half_from_bits(unsigned bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size;
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    else if (exponent) size = ldexp(fraction + 1024, exponent - 25);
    else size = ldexp(fraction, -24);
    return bits & 0x8000 ? -size : size;
}

static double number_from_bits(int encoding, size_t size, uint64_t bits) {
    uint64_t sign = (uint64_t)1 << (8 * size - 1), low = bits & (2 * sign - 1);
    switch (encoding) {
    case FLOAT32: return float_from_bits((uint32_t)bits);
    case FLOAT64: return double_from_bits(bits);
    case FLOAT16: return half_from_bits((unsigned)low);
    case BFLOAT16: return float_from_bits((uint32_t)low << 16);
    case SIGNED: return (double)(int64_t)((low ^ sign) - sign);
    case UNSIGNED: return (double)low;
    default: return bits != 0;
    }
}

/* Returns the wire type of one element of TensorProto's typed list `number`, or -1. */
static int element_wire_type(uint32_t number) {
    switch (number) {
    case 5: case 9: return FIXED32;
    case 6: case 12: return FIXED64;
    case 7: case 10: case 11: case 13: case 16: case 17: return VARINT;
    case 8: return DELIMITED;
    default: return -1;
    }
}

/* Adds the elements of one typed-list field to `count`, and leaves one of them in `element`. */
static int read_elements(Field field, int wire_type, size_t *count, Field *element) {
    size_t width = wire_type == FIXED32 ? 4 : 8;
    if ((int)(field.key & 7) == wire_type) {
        ++*count;
        *element = field;
        return 1;
    }
    if ((field.key & 7) != DELIMITED) return 0;
    if (!field.body.size) return 1;
    *element = field;
    if (wire_type == VARINT) {
        for (; field.body.size; ++*count)
            if (!take_varint(&field.body, 10, &element->number)) return 0;
        return 1;
    }
    if (field.body.size % width) return 0;
    *count += field.body.size / width;
    element->number = width == 4 ? load32(field.body.data) : load64(field.body.data);
    return 1;
}

static int read_shape(Bytes shape, int *single) {
    Field field, inner;
    while (shape.size) {
        uint64_t size = 0;
        if (!take_field(&shape, &field) || field.key != KEY(2, DELIMITED)) return 0;
        while (field.body.size) {
            if (!take_field(&field.body, &inner)) return 0;
            if (inner.key == KEY(1, VARINT)) size = inner.number;
        }
        if (size != 1) *single = 0;
    }
    return 1;
}

static int read_tensor(Bytes tensor, Value *value) {
    Field field, element = {0, 0, {NULL, 0}};
    Bytes content = {NULL, 0};
    Dtype dtype = {NOT_NUMERIC, 0, 0};
    size_t count = 0;
    int single = 1, wire_type;
    while (tensor.size) {
        if (!take_field(&tensor, &field)) return 0;
        if (field.key == KEY(1, VARINT)) {
            if (field.number > INT32_MAX) return 0;
            dtype = DTYPES[field.number < sizeof DTYPES / sizeof *DTYPES ? field.number : 0];
        } else if (field.key == KEY(2, DELIMITED)) {
            if (!read_shape(field.body, &single)) return 0;
        } else if (field.key == KEY(4, DELIMITED)) {
            content = field.body;
        } else if ((wire_type = element_wire_type(field.key >> 3)) >= 0) {
            if (!read_elements(field, wire_type, &count, &element)) return 0;
        }
    }
    value->form = FORM_TENSOR;
    if (!single || dtype.encoding == NOT_NUMERIC) return 1;
    if (content.size) {
        if (content.size != dtype.size) return 1;
        element.number = 0;
        memcpy(&element.number, content.data, content.size);
        element.body = content;
    } else if (count > 1 || (count && element.key >> 3 != dtype.list)) {
        return 1;
    } else if (dtype.list == INT_LIST) {
        dtype = DTYPES[3];
    }
    value->form = FORM_SCALAR;
    value->scalar = number_from_bits(dtype.encoding, dtype.size, element.number);
    if (dtype.encoding == FLOAT32 || dtype.encoding == FLOAT64) value->raw = element.body;
    return 1;
}

static int read_metadata(Bytes metadata, Value *value) {
    Field field, inner;
    while (metadata.size) {
        if (!take_field(&metadata, &field)) return 0;
        while (field.key == KEY(1, DELIMITED) && field.body.size) {
            if (!take_field(&field.body, &inner)) return 0;
            if (inner.key == KEY(1, DELIMITED)) value->plugin = inner.body;
        }
    }
    return 1;
}

static int starts_with(Bytes text, const char *start) {
    return text.size >= strlen(start) && !memcmp(text.data, start, strlen(start));
}

int read_value(Bytes message, int mindspore, Value *value) {
    const uint32_t scalar_key = KEY(mindspore ? 3 : 2, FIXED32);
    Field field;
    int contents = 0;
    memset(value, 0, sizeof *value);
    while (message.size) {
        if (!take_field(&message, &field)) return 0;
        if (field.key == KEY(1, DELIMITED)) {
            value->tag = field.body;
            continue;
        }
        if (field.key == scalar_key) {
            value->form = FORM_SCALAR;
            value->scalar = float_from_bits((uint32_t)field.number);
            value->raw = field.body;
            contents++;
            continue;
        }
        if (mindspore) return 0;
        switch (field.key) {
        case KEY(4, DELIMITED): value->form = FORM_IMAGE; break;
        case KEY(5, DELIMITED): value->form = FORM_HISTOGRAM; break;
        case KEY(6, DELIMITED): value->form = FORM_AUDIO; break;
        case KEY(8, DELIMITED):
            if (!read_tensor(field.body, value)) return 0;
            break;
        case KEY(9, DELIMITED):
            if (!read_metadata(field.body, value)) return 0;
            continue;
        default: return 0;
        }
        contents++;
    }
    return contents == 1 && !starts_with(value->plugin, "hparams") && !starts_with(value->tag, "_hparams_/");
}
