/* Prints the method chosen, then both checksums of every prefix of standard input. */
#include <stdio.h>

#include "crc32c.h"

int main(void) {
    static uint8_t data[4096];
    size_t size = fread(data + 1, 1, sizeof data - 1, stdin), i;
    puts(crc32c_choose());
    for (i = 0; i <= size; i++) printf("%u %u\n", crc32c(0, data + 1, i), crc32c_portable(0, data + 1, i));
    return 0;
}
