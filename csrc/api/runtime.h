// The instruction set, the threads, and the hook through which tests steer routes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Detects the CPU and selects its best instruction set. Call it once, before anything else.
void pyacl_init(void);
// The usable instruction sets, best first; NULL past the last.
const char *pyacl_isa_name(int index);
int pyacl_get_isa(void);
void pyacl_set_isa(int index);
// The number of threads that one call may use; 0 until it is set, which counts as 1.
int pyacl_get_threads(void);
void pyacl_set_threads(int count);
// Keeps this thread's calls off the pool, for a scheduler that has threads of its own.
void pyacl_set_serial(bool serial);
// Selects round-to-nearest with subnormals kept and traps off, whatever another library left on this thread.
// The functions below do this for themselves.
uint64_t pyacl_enter_float_mode(void);
void pyacl_restore_float_mode(uint64_t previous);

// For tests. While it watches, the library records the name of each route that it takes. It takes a route of `forced`
// wherever that applies, and none of `avoided` where another will do. Both hold names, each between spaces, and must
// outlive the watch. No call may be running.
void pyacl_watch_routes(const char *forced, const char *avoided);
void pyacl_stop_watching_routes(void);
// The routes that were taken during the last watch; NULL past the last.
const char *pyacl_route_taken(int index);
