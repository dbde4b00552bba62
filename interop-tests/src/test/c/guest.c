/* A guest for QEMU's -kernel that keeps changing and checking its memory. It powers off once it finds
 * itself on a machine whose debug console reads back 1, which a migration's destination does. */
#include <stdint.h>

enum { CONSOLE = 0xe9, POWER = 0x604, SOFT_OFF = 0x2000, WORDS = 1 << 21, CHANGING_WORDS = 1 << 16 };

__asm__(".section .text\n"
        ".long 0x1badb002, 0, -0x1badb002\n" /* The Multiboot header. */
        ".globl _start\n"
        "_start: mov $0x200000, %esp\n"
        "call run\n");

static void say(const char *text) {
    for (; *text; text++) __asm__ volatile("outb %0, %1" : : "a"(*text), "N"(CONSOLE));
}

static uint8_t read_back(void) {
    uint8_t value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "N"(CONSOLE));
    return value;
}

static uint32_t word(uint32_t index, uint32_t round) {
    return (index + 1) * 0x9E3779B1u + (index < CHANGING_WORDS ? round : 0);
}

void run(void) {
    volatile uint32_t *memory = (uint32_t *)0x200000;
    uint32_t round = 0, wrong = 0;
    for (uint32_t i = 0; i < WORDS; i++) memory[i] = word(i, round);
    say("running\n");
    for (; read_back() != 1; round++) {
        for (uint32_t i = 0; i < CHANGING_WORDS; i++) memory[i]++;
    }
    for (uint32_t i = 0; i < WORDS; i++) wrong += memory[i] != word(i, round);
    say(wrong ? "memory is wrong\n" : "all correct\n");
    for (;;) __asm__ volatile("outw %0, %1" : : "a"((uint16_t)SOFT_OFF), "d"((uint16_t)POWER));
}
