#include "events.h"

#include <stdlib.h>

#include "crc32c_hardware.h"
#include "framing.h"
#include "summary.h"
#include "wire.h"

#define MAX_PATTERN 512

typedef enum { DECLINED, TAKEN, OUT_OF_MEMORY } Outcome;

typedef struct {
    uint64_t time, step;
} TimeAndStep;

/* Takes the wall time and step from the front, where every known writer puts them. */
static inline void take_time_and_step(Bytes *event, TimeAndStep *when) {
    Bytes rest;
    when->time = when->step = 0;
    if (event->size >= 9 && event->data[0] == KEY(1, FIXED64)) when->time = load64(take_bytes(event, 9).data + 1);
    if (event->size && event->data[0] == KEY(2, VARINT)) {
        rest = *event;
        take_bytes(&rest, 1);
        if (take_varint(&rest, 10, &when->step)) *event = rest;
    }
}

/* Training loops log their tags in a fixed order, so the next record's bytes can be predicted. */
static inline int take_predicted(Table *table, Bytes rest, TimeAndStep when) {
    uint32_t index;
    Column *column;
    const uint8_t *raw;
    size_t after;
    uint64_t value;
    index = table->columns[table->latest].successor;
    column = &table->columns[index];
    if (!rest.size || column->pattern_size != rest.size || column->size == column->capacity) return 0;
    after = (size_t)column->value_at + column->value_size;
    if (!same_bytes(rest.data, column->pattern, column->value_at) ||
        !same_bytes(rest.data + after, column->pattern + after, rest.size - after))
        return 0;
    raw = rest.data + column->value_at;
    value = column->value_size == 4 ? bits_of_double(float_from_bits(load32(raw))) : load64(raw);
    table->latest = index;
    column_put(column, when.step, when.time, value);
    return 1;
}

static void remember_pattern(Column *column, Bytes rest, Bytes raw) {
    if (rest.size > MAX_PATTERN) return;
    if (column->pattern_size != rest.size) {
        free(column->pattern);
        column->pattern = malloc(rest.size);
        column->pattern_size = column->pattern ? (uint16_t)rest.size : 0;
        if (!column->pattern) return;
    }
    memcpy(column->pattern, rest.data, rest.size);
    column->value_at = (uint16_t)(raw.data - rest.data);
    column->value_size = (uint16_t)raw.size;
}

static int take_value(Bytes *summary, int mindspore, Value *value) {
    Field field;
    return take_field(summary, &field) && field.key == KEY(1, DELIMITED) && read_value(field.body, mindspore, value);
}

/* `pattern` is the event after its time and step, if that part is only this summary. */
static Outcome take_summary(Table *table, Bytes summary, TimeAndStep when, int mindspore, Bytes pattern) {
    Value value, other;
    Bytes rest;
    if (!summary.size) return TAKEN;
    if (!take_value(&summary, mindspore, &value)) return DECLINED;
    /* Take all values or none: a record that is declined is read again from its start. */
    for (rest = summary; rest.size; pattern.size = 0)
        if (!take_value(&rest, mindspore, &other)) return DECLINED;
    do {
        Column *column = table_column(table, value.tag, value.form, value.plugin);
        uint64_t cell = value.form == FORM_SCALAR ? bits_of_double(value.scalar) : table->offset;
        if (!column || !column_append(table, column, when.step, when.time, cell)) return OUT_OF_MEMORY;
        if (pattern.size && value.raw.size) remember_pattern(column, pattern, value.raw);
    } while (take_value(&summary, mindspore, &value));
    return TAKEN;
}

static Outcome take_parsed(Table *table, Bytes event, TimeAndStep when, int mindspore) {
    Bytes pattern = event, summary = {NULL, 0};
    Field field;
    int contents = 0;
    while (event.size) {
        if (!take_field(&event, &field)) return DECLINED;
        if (field.key != KEY(5, DELIMITED)) pattern.size = 0;
        switch (field.key) {
        case KEY(1, FIXED64): when.time = field.number; break;
        case KEY(2, VARINT): when.step = field.number; break;
        case KEY(3, DELIMITED):
            if (field.body.size < 12 || memcmp(field.body.data, "brain.Event:", 12)) return DECLINED;
            contents++;
            break;
        case KEY(5, DELIMITED):
            summary = field.body;
            contents++;
            break;
        default:
            if (field.key >> 3 < 10) return DECLINED;
        }
    }
    return contents > 1 ? DECLINED : take_summary(table, summary, when, mindspore, pattern);
}

#ifdef HARDWARE
/* Like the loop in scan_events, but only for predicted records, and with no function calls. Returns where they end. */
TARGET static const uint8_t *take_predicted_run(Table *table, const uint8_t *at, const uint8_t *end) {
    while (end - at >= FRAME_SIZE + MAX_PATTERN) {
        Bytes event = {at + HEADER_SIZE, load32(at)};
        const uint8_t *next;
        TimeAndStep when;
        if (load64(at) > MAX_PATTERN || masked(crc32c_inline(0, at, 8)) != load32(at + 8) ||
            masked(crc32c_inline(0, event.data, event.size)) != load32(event.data + event.size))
            break;
        next = at + FRAME_SIZE + event.size;
        take_time_and_step(&event, &when);
        if (!take_predicted(table, event, when)) break;
        at = next;
    }
    return at;
}
#endif

static int is_latest_step(const Table *table, uint64_t step) {
    const Column *column = table->count ? &table->columns[table->latest] : NULL;
    return column && column->size && column->cells[column->size - 1] == step;
}

int scan_events(Table *table, Bytes chunk, uint64_t offset, int mindspore, int ends_step, size_t *taken) {
    const uint8_t *at = chunk.data, *end = chunk.data + chunk.size;
    Outcome outcome = TAKEN;
    Bytes event;
    while (frame_record(at, end, &event) && is_intact(event)) {
        const uint8_t *next = at + FRAME_SIZE + event.size;
        TimeAndStep when;
        table->offset = offset + (uint64_t)(at - chunk.data);
        take_time_and_step(&event, &when);
        if (ends_step && !is_latest_step(table, when.step)) break;
        if (!(table->count && take_predicted(table, event, when)))
            outcome = take_parsed(table, event, when, mindspore);
        if (outcome != TAKEN) break;
        at = next;
#ifdef HARDWARE
        if (table->count && !ends_step && crc32c != crc32c_portable) at = take_predicted_run(table, at, end);
#endif
    }
    *taken = (size_t)(at - chunk.data);
    return outcome != OUT_OF_MEMORY;
}
