#include "base/caches.h"
#include "base/base.h"

#include <stdatomic.h>

enum {
    LEVELS = 3,
    MOST_CACHES = 16, // that one core lists
    MODEST_LEVEL1 = 32 << 10,
    MODEST_LEVEL2 = 512 << 10,
    MODEST_LAST_LEVEL = 8 << 20,
};

// Each read_sizes sets sizes[level] for the levels, from 1, that it finds.
#ifdef ARCH_X86

#include "base/cpuid.h"

// Intel and AMD list their caches in the same form, under different leaves.
static void read_cache_list(unsigned leaf, int64_t sizes[LEVELS + 1]) {
    enum { NO_MORE = 0, INSTRUCTIONS = 2 };
    for (unsigned index = 0; index < MOST_CACHES; index++) {
        const Registers cache = cpuid(leaf, index);
        const unsigned type = cache.eax & 0x1F, level = cache.eax >> 5 & 7;
        if (type == NO_MORE)
            return;
        const int64_t ways = (cache.ebx >> 22) + 1, partitions = (cache.ebx >> 12 & 0x3FF) + 1;
        const int64_t line_bytes = (cache.ebx & 0xFFF) + 1, sets = (int64_t)cache.ecx + 1;
        if (type != INSTRUCTIONS && level <= LEVELS)
            sizes[level] = ways * partitions * line_bytes * sets;
    }
}

static void read_sizes(int64_t sizes[LEVELS + 1]) {
    // AMD's older summary, which some hypervisors pass on in place of the list.
    sizes[1] = (int64_t)(cpuid(0x80000005, 0).ecx >> 24) << 10;
    sizes[2] = (int64_t)(cpuid(0x80000006, 0).ecx >> 16) << 10;
    sizes[3] = (int64_t)(cpuid(0x80000006, 0).edx >> 18) << 19;
    read_cache_list(4, sizes);
    read_cache_list(0x8000001D, sizes);
}

#elif defined(__APPLE__)

#include <sys/sysctl.h>

static int64_t system_number(const char *name) {
    int64_t value = 0; // some are 32 bits wide, and fill its low half
    size_t size = sizeof value;
    const int error = sysctlbyname(name, &value, &size, NULL, 0);
    return error ? 0 : value;
}

// perflevel0 is the performance cores.
static void read_sizes(int64_t sizes[LEVELS + 1]) {
    sizes[1] = max_of(system_number("hw.perflevel0.l1dcachesize"), system_number("hw.l1dcachesize"));
    sizes[2] = max_of(system_number("hw.perflevel0.l2cachesize"), system_number("hw.l2cachesize"));
    sizes[3] = system_number("hw.l3cachesize");
}

#elif defined(_WIN32)

#include <windows.h>

static void read_sizes(int64_t sizes[LEVELS + 1]) {
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION entries[512]; // a group's 64 processors have about five each
    DWORD bytes = sizeof entries;
    const BOOL succeeded = GetLogicalProcessorInformation(entries, &bytes);
    for (size_t i = 0; succeeded && i < bytes / sizeof *entries; i++) {
        const CACHE_DESCRIPTOR cache = entries[i].Cache;
        if (entries[i].Relationship == RelationCache && cache.Type != CacheInstruction && cache.Level <= LEVELS)
            sizes[cache.Level] = max_of(sizes[cache.Level], cache.Size);
    }
}

#else

#include <stdio.h>
#include <stdlib.h>

enum { FACT_BYTES = 32 };

// One line of Linux's description of a cache, or "".
static void read_fact(int index, const char *name, char fact[FACT_BYTES]) {
    char path[80];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, name);
    FILE *file = fopen(path, "r");
    const char *line = file ? fgets(fact, FACT_BYTES, file) : NULL;
    if (!line)
        fact[0] = 0;
    if (file)
        fclose(file);
}

static void read_sizes(int64_t sizes[LEVELS + 1]) {
    for (int index = 0; index < MOST_CACHES; index++) {
        char level_text[FACT_BYTES], type[FACT_BYTES], kibibytes[FACT_BYTES];
        read_fact(index, "level", level_text);
        const int level = atoi(level_text);
        if (level < 1)
            return;
        read_fact(index, "type", type);
        read_fact(index, "size", kibibytes);
        if (type[0] != 'I' && level <= LEVELS)
            sizes[level] = (int64_t)atoi(kibibytes) * 1024;
    }
}

#endif

// Threads that meet here store the same values, and the last level last.
static _Atomic ptrdiff_t level1, level2, last_level;

static void find_sizes(void) {
    int64_t sizes[LEVELS + 1] = {0};
    read_sizes(sizes);
    const int64_t largest = max_of(sizes[2], sizes[3]);
    atomic_store(&level1, sizes[1] > 0 ? sizes[1] : MODEST_LEVEL1);
    atomic_store(&level2, sizes[2] > 0 ? sizes[2] : MODEST_LEVEL2);
    atomic_store(&last_level, largest > 0 ? largest : MODEST_LAST_LEVEL);
}

CacheSizes cache_sizes(void) {
    if (!atomic_load(&last_level))
        find_sizes();
    return (CacheSizes){
        .level1 = atomic_load(&level1), .level2 = atomic_load(&level2), .last_level = atomic_load(&last_level)};
}
