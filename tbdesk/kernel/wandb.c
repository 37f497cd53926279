#include "wandb.h"

#include "floats.h"
#include "wire.h"

#define BLOCK_SIZE 32768
#define PART_HEADER_SIZE 7
#define MAX_NAME_SIZE 1000
#define MAX_SLOTS 65536
#define MAX_COLLISIONS 64
#define MIN_CELL_SIZE 2 /* The bytes that a cell takes in the log, at least: an empty time. */

enum { WHOLE = 1, FIRST = 2, MIDDLE = 3, LAST = 4 };
enum { SKIPPED = -1, DECLINED = 0, HISTORY = 1, SYSTEM = 2 };
enum { NUMBER = 'n', OTHER = 'o' };

static uint32_t slices[16][256];

void wandb_prepare(void) {
    uint32_t byte;
    int i;
    for (byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (i = 0; i < 8; i++) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320u : 0);
        slices[0][byte] = crc;
    }
    for (i = 1; i < 16; i++)
        for (byte = 0; byte < 256; byte++)
            slices[i][byte] = slices[0][slices[i - 1][byte] & 0xFF] ^ (slices[i - 1][byte] >> 8);
}

static inline uint32_t sliced(uint32_t word, int highest) {
    return slices[highest][word & 0xFF] ^ slices[highest - 1][word >> 8 & 0xFF] ^
           slices[highest - 2][word >> 16 & 0xFF] ^ slices[highest - 3][word >> 24];
}

/* The CRC-32 of zlib, not the CRC-32C of event files. */
static uint32_t crc32_of(const uint8_t *data, size_t size) {
    uint32_t crc = 0xFFFFFFFFu;
    for (; size >= 16; data += 16, size -= 16)
        crc = sliced(load32(data + 12), 3) ^ sliced(load32(data + 8), 7) ^ sliced(load32(data + 4), 11) ^
              sliced(load32(data) ^ crc, 15);
    for (; size >= 4; data += 4, size -= 4) crc = sliced(load32(data) ^ crc, 3);
    for (; size; data++, size--) crc = slices[0][(crc ^ *data) & 0xFF] ^ (crc >> 8);
    return ~crc;
}

/* Reads the record at `*at`, and moves `*at` past it. Returns 0 if the record is incomplete or damaged. */
static int take_record(Bytes chunk, uint64_t offset, size_t *at, uint8_t *joined, Bytes *payload) {
    size_t place = *at, joined_size = 0;
    int has_begun = 0;
    for (;; has_begun = 1) {
        size_t room = BLOCK_SIZE - (size_t)((offset + place) % BLOCK_SIZE), size;
        const uint8_t *header;
        if (room < PART_HEADER_SIZE) place += room, room = BLOCK_SIZE;
        if (place + PART_HEADER_SIZE > chunk.size) return 0;
        header = chunk.data + place;
        size = (size_t)header[4] | (size_t)header[5] << 8;
        place += PART_HEADER_SIZE + size;
        if (PART_HEADER_SIZE + size > room || place > chunk.size) return 0;
        if (has_begun ? header[6] != MIDDLE && header[6] != LAST : header[6] != WHOLE && header[6] != FIRST) return 0;
        if (crc32_of(header + 6, size + 1) != load32(header)) return 0;
        payload->data = header + PART_HEADER_SIZE;
        payload->size = size;
        if (header[6] != WHOLE) {
            memcpy(joined + joined_size, payload->data, size);
            payload->data = joined;
            payload->size = joined_size += size;
        }
        if (header[6] == WHOLE || header[6] == LAST) {
            *at = place;
            return 1;
        }
    }
}

static inline int is_text(Bytes bytes, const char *text) {
    return bytes.size == strlen(text) && !memcmp(bytes.data, text, bytes.size);
}

/* The name has been written at the end of `text`. It stays there if it is new. Returns 0 if there are too many. */
static int add_cell(WandbScan *scan, size_t size, double value) {
    const uint8_t *name = scan->text + scan->text_size;
    uint64_t hash = size;
    size_t i, slot, collisions = 0;
    for (i = 0; i + 8 <= size; i += 8) hash = (hash ^ load64(name + i)) * 0x9E3779B97F4A7C15u, hash ^= hash >> 32;
    for (; i < size; i++) hash = (hash ^ name[i]) * 0x9E3779B97F4A7C15u;
    for (slot = (size_t)(hash >> 40) & (scan->slot_count - 1);; slot = (slot + 1) & (scan->slot_count - 1)) {
        WandbName *known;
        if (!scan->slots[slot]) {
            if (2 * scan->name_count >= scan->slot_count) return 0;
            scan->names[scan->name_count].start = (uint32_t)scan->text_size;
            scan->names[scan->name_count].size = (uint32_t)size;
            scan->slots[slot] = (uint32_t)++scan->name_count;
            scan->text_size += size;
            break;
        }
        known = &scan->names[scan->slots[slot] - 1];
        if (known->size == size && same_bytes(scan->text + known->start, name, size)) break;
        if (++collisions > MAX_COLLISIONS) return 0;
    }
    scan->codes[scan->cell_count] = (int32_t)scan->slots[slot] - 1;
    scan->values[scan->cell_count++] = value;
    return 1;
}

/* Returns NUMBER, OTHER, or 0 to decline. */
static int read_json(Bytes json, double *value) {
    if (!json.size) return 0;
    if (json.data[0] == '"' || json.data[0] == '[' || json.data[0] == 't' || json.data[0] == 'f' || json.data[0] == 'n')
        return OTHER;
    *value = read_float(json.data, json.data + json.size);
    if (isfinite(*value) || is_text(json, "Infinity")) return NUMBER;
    if (is_text(json, "NaN"))
        *value = double_from_bits(0x7FF8000000000000u);
    else if (is_text(json, "-Infinity"))
        *value = -INFINITY;
    else
        return 0;
    return NUMBER;
}

/* Returns 0 to decline, as for media and for JSON objects. */
static int read_item(Bytes item, WandbScan *scan, int *has_step) {
    uint8_t *name = scan->text + scan->text_size;
    size_t size = 0;
    int type = 0, has_plain_key = 0;
    double value = 0;
    Field field;
    while (item.size) {
        if (!take_field(&item, &field)) return 0;
        if (field.key == KEY(1, DELIMITED) || field.key == KEY(2, DELIMITED)) {
            has_plain_key |= field.key == KEY(1, DELIMITED);
            if ((has_plain_key && size) || size + field.body.size > MAX_NAME_SIZE || is_text(field.body, "_type")) return 0;
            name[size++] = '.'; /* The first byte becomes the type. */
            memcpy(name + size, field.body.data, field.body.size);
            size += field.body.size;
            continue;
        }
        if (type) return 0;
        switch (field.key) {
        case KEY(16, DELIMITED): type = read_json(field.body, &value); break;
        case KEY(5, VARINT): type = NUMBER, value = (double)((int64_t)(field.number >> 1) ^ -(int64_t)(field.number & 1)); break;
        case KEY(6, FIXED64): type = NUMBER, value = double_from_bits(field.number); break;
        case KEY(3, VARINT):
        case KEY(4, VARINT):
        case KEY(7, DELIMITED): type = OTHER; break;
        }
        if (!type) return 0;
    }
    if (!type || !size) return 0;
    name[0] = (uint8_t)type;
    *has_step |= size == 6 && !memcmp(name, "n_step", 6);
    return add_cell(scan, size, value);
}

static int read_time(Bytes time, WandbScan *scan) {
    static const char name[] = "n_timestamp";
    uint64_t seconds = 0, nanoseconds = 0;
    Field field;
    while (time.size) {
        if (!take_field(&time, &field)) return 0;
        if (field.key == KEY(1, VARINT) && field.number < (uint64_t)1 << 53)
            seconds = field.number;
        else if (field.key == KEY(2, VARINT) && field.number <= INT32_MAX)
            nanoseconds = field.number;
        else
            return 0;
    }
    memcpy(scan->text + scan->text_size, name, sizeof name - 1);
    return add_cell(scan, sizeof name - 1, (double)seconds + (double)nanoseconds / 1e9);
}

static int read_history(Bytes row, WandbScan *scan) {
    int has_step = 0;
    Field field;
    while (row.size)
        if (!take_field(&row, &field) || (field.key == KEY(1, DELIMITED) && !read_item(field.body, scan, &has_step)))
            return DECLINED;
    return has_step ? HISTORY : DECLINED;
}

/* The time must come first, as it does in the row that Python makes. */
static int read_system_metrics(Bytes row, WandbScan *scan) {
    int has_time = 0, has_step = 0;
    Field field;
    while (row.size) {
        if (!take_field(&row, &field)) return DECLINED;
        if (field.key == KEY(2, DELIMITED) && (has_time++ || !read_time(field.body, scan))) return DECLINED;
        if (field.key == KEY(3, DELIMITED) && (!has_time || !read_item(field.body, scan, &has_step))) return DECLINED;
    }
    return has_time ? SYSTEM : DECLINED;
}

static int read_record(Bytes record, WandbScan *scan) {
    int kind = SKIPPED;
    Field field;
    while (record.size) {
        if (!take_field(&record, &field)) return DECLINED;
        switch (field.key >> 3) {
        case 2:
        case 7:
            if (kind != SKIPPED || (field.key & 7) != DELIMITED) return DECLINED;
            kind = field.key >> 3 == 2 ? read_history(field.body, scan) : read_system_metrics(field.body, scan);
            if (kind == DECLINED) return DECLINED;
            break;
        case 4: case 5: case 6: case 9: case 12: case 13: case 17: case 18: /* the other records of schema.py */
            return DECLINED;
        }
    }
    return kind;
}

int wandb_scan(Bytes chunk, uint64_t offset, WandbScan *scan) {
    size_t max_cells = chunk.size / MIN_CELL_SIZE + 1, start = 0;
    Bytes payload;
    memset(scan, 0, sizeof *scan);
    for (scan->slot_count = 64; scan->slot_count < MAX_SLOTS && scan->slot_count < chunk.size / 4;) scan->slot_count *= 2;
    scan->records = malloc((chunk.size / PART_HEADER_SIZE + 1) * sizeof *scan->records);
    scan->codes = malloc(max_cells * sizeof *scan->codes);
    scan->values = malloc(max_cells * sizeof *scan->values);
    scan->names = malloc(scan->slot_count / 2 * sizeof *scan->names);
    scan->text = malloc(chunk.size + 2 * MAX_NAME_SIZE); /* No name is longer than its item, except the time's. */
    scan->slots = calloc(scan->slot_count, sizeof *scan->slots);
    scan->joined = malloc(chunk.size + 1);
    if (!(scan->records && scan->codes && scan->values && scan->names && scan->text && scan->slots && scan->joined)) return 0;
    for (; take_record(chunk, offset, &scan->taken, scan->joined, &payload); start = scan->taken) {
        size_t first_cell = scan->cell_count;
        int kind = read_record(payload, scan);
        WandbRecord *record;
        if (kind == SKIPPED) continue;
        if (kind == DECLINED) scan->cell_count = first_cell;
        record = &scan->records[scan->record_count++];
        record->start = (int32_t)start;
        record->kind = kind;
        record->cells = (int32_t)(scan->cell_count - first_cell);
    }
    return 1;
}

void wandb_free(WandbScan *scan) {
    free(scan->records);
    free(scan->codes);
    free(scan->values);
    free(scan->names);
    free(scan->text);
    free(scan->slots);
    free(scan->joined);
}
