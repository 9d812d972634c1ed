/* Each step needs the last, so the time is proportional to the count. */
#include <stdint.h>

uint64_t chain(uint64_t count) {
    uint64_t x = 1;
    while (count--) {
        x = x * 6364136223846793005u;
        __asm__ volatile("" : "+r"(x));
    }
    return x;
}
