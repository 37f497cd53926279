/* Reads protocol-buffer fields, accepting only what every protobuf runtime reads in the same way. */
#ifndef TBDESK_WIRE_H
#define TBDESK_WIRE_H

#include "bytes.h"

enum { VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5 };
#define KEY(number, wire_type) ((number) << 3 | (wire_type))

typedef struct {
    uint32_t key;
    uint64_t number; /* the bits of a varint or fixed field */
    Bytes body;      /* the bytes of a fixed or delimited field */
} Field;

static inline Bytes take_bytes(Bytes *rest, size_t size) {
    Bytes taken = {rest->data, size};
    rest->data += size;
    rest->size -= size;
    return taken;
}

static inline int take_varint(Bytes *rest, size_t max_bytes, uint64_t *number) {
    uint64_t sum = 0;
    size_t i;
    for (i = 0; i < max_bytes && i < rest->size; i++) {
        uint8_t byte = rest->data[i];
        if (i == 9 && byte > 1) return 0;
        sum |= (uint64_t)(byte & 0x7F) << 7 * i;
        if (byte < 0x80) {
            take_bytes(rest, i + 1);
            *number = sum;
            return 1;
        }
    }
    return 0;
}

static inline int take_field(Bytes *rest, Field *field) {
    uint64_t key, size;
    if (!take_varint(rest, 4, &key) || key < 8) return 0;
    field->key = (uint32_t)key;
    field->number = 0;
    field->body = take_bytes(rest, 0);
    switch (key & 7) {
    case VARINT: return take_varint(rest, 10, &field->number);
    case FIXED64: size = 8; break;
    case FIXED32: size = 4; break;
    case DELIMITED:
        if (!take_varint(rest, 4, &size)) return 0;
        break;
    default: return 0;
    }
    if (size > rest->size) return 0;
    field->body = take_bytes(rest, (size_t)size);
    if ((key & 7) != DELIMITED) field->number = size == 8 ? load64(field->body.data) : load32(field->body.data);
    return 1;
}

#endif
