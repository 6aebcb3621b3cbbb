// What the CPU and the operating system allow.
#pragma once

#include <stdbool.h>

bool cpu_has_sse41(void);
bool cpu_has_avx2(void);
bool cpu_has_avx512(void);
bool cpu_has_neon(void);

// One step of a spin wait.
void cpu_relax(void);
