#include "traces.h"

#include "framing.h"
#include "wire.h"

#define ROW_SIZE 24

/* Whether the field is there at most once, and none has a number above `highest`. Leaves `body` alone if it is not. */
static int find_only(Bytes message, uint32_t key, uint32_t highest, Bytes *body) {
    Field field;
    int found = 0;
    while (message.size) {
        if (!take_field(&message, &field) || field.key >> 3 > highest) return 0;
        if (field.key == key && found++) return 0;
        if (field.key == key) *body = field.body;
    }
    return 1;
}

size_t find_traces(Bytes chunk, uint8_t *rows, size_t room, size_t *taken) {
    const uint8_t *at = chunk.data, *end = chunk.data + chunk.size;
    size_t count = 0;
    Bytes payload;
    for (; count < room && frame_record(at, end, &payload) && is_intact(payload); count++) {
        Bytes rest = payload, tensor, content;
        Field time, trace;
        uint32_t places[4];
        if (!take_field(&rest, &time) || time.key != KEY(1, FIXED64) || time.body.data != payload.data + 1) break;
        if (!take_field(&rest, &trace) || trace.key != KEY(10, DELIMITED) || rest.size) break;
        tensor = content = rest;
        if (!find_only(trace.body, KEY(5, DELIMITED), 6, &tensor) || !find_only(tensor, KEY(4, DELIMITED), 4, &content)) break;
        places[0] = (uint32_t)(at - chunk.data);
        places[1] = (uint32_t)(content.data - chunk.data);
        places[2] = places[1] + (uint32_t)content.size;
        places[3] = (uint32_t)(rest.data - chunk.data);
        memcpy(rows + ROW_SIZE * count, places, sizeof places);
        memcpy(rows + ROW_SIZE * count + sizeof places, &time.number, 8);
        at += FRAME_SIZE + payload.size;
    }
    *taken = (size_t)(at - chunk.data);
    return count;
}
