#include "traces.h"

#include "framing.h"
#include "wire.h"

#define ROW_SIZE 40

enum { FULL_HEALTH = 4, FULL_TENSOR = 7, FULL_HEALTH_SIZE = 88, SIGN_COUNTS_SIZE = 24 };

/* The finaliser of SplitMix64: every bit of the word changes about half of the result's. */
static inline uint64_t mixed(uint64_t word) {
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9u;
    word = (word ^ word >> 27) * 0x94D049BB133111EBu;
    return word ^ word >> 31;
}

static uint64_t fingerprint(uint64_t state, const uint8_t *at, const uint8_t *end) {
    uint64_t rest = 0, size = (uint64_t)(end - at);
    for (; end - at >= 8; at += 8) state = mixed(state ^ load64(at));
    memcpy(&rest, at, (size_t)(end - at));
    return mixed(mixed(state ^ rest) + size);
}

/* Returns whether field `key` occurs at most once, and no field's number is above `highest`. Sets `body` only if the
   field occurs. */
static int find_only(Bytes message, uint32_t key, uint32_t highest, Bytes *body, uint32_t *mode) {
    Field field;
    int found = 0;
    while (message.size) {
        if (!take_field(&message, &field) || field.key >> 3 > highest) return 0;
        if (field.key == key && found++) return 0;
        if (field.key == key) *body = field.body;
        if (mode && field.key == KEY(4, VARINT)) *mode = (uint32_t)field.number;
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
        uint32_t offsets[6] = {0}, mode = 0;
        uint64_t hash = 0;
        if (!take_field(&rest, &time) || time.key != KEY(1, FIXED64) || time.body.data != payload.data + 1) break;
        if (!take_field(&rest, &trace) || trace.key != KEY(10, DELIMITED) || rest.size) break;
        tensor = content = rest;
        if (!find_only(trace.body, KEY(5, DELIMITED), 6, &tensor, &mode)) break;
        if (!find_only(tensor, KEY(4, DELIMITED), 4, &content, NULL)) break;
        offsets[0] = (uint32_t)(at - chunk.data);
        offsets[1] = (uint32_t)(content.data - chunk.data);
        offsets[2] = offsets[1] + (uint32_t)content.size;
        offsets[3] = (uint32_t)(rest.data - chunk.data);
        offsets[4] = mode == FULL_TENSOR || content.size > FULL_HEALTH_SIZE;
        if (!offsets[4]) {
            size_t ignored = mode == FULL_HEALTH && content.size == FULL_HEALTH_SIZE ? SIGN_COUNTS_SIZE : 0;
            hash = fingerprint(1, payload.data + 9, content.data + content.size - ignored);
            hash = fingerprint(hash, content.data + content.size, rest.data);
        }
        memcpy(rows + ROW_SIZE * count + sizeof offsets + 8, &hash, 8);
        memcpy(rows + ROW_SIZE * count, offsets, sizeof offsets);
        memcpy(rows + ROW_SIZE * count + sizeof offsets, &time.number, 8);
        at += FRAME_SIZE + payload.size;
    }
    *taken = (size_t)(at - chunk.data);
    return count;
}
