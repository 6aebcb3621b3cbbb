#include "base/isa.h"
#include "api/runtime.h"

#include <stdatomic.h>

static const char *names[MAX_ISAS];
static int usable;
static atomic_int active;

Isa active_isa(void) { return atomic_load(&active); }

Isa add_isa(const char *name) {
    const Isa isa = usable++;
    names[isa] = name;
    atomic_store(&active, isa);
    return isa;
}

// The API counts from the best set instead.
const char *pyacl_isa_name(int index) { return index < usable ? names[usable - 1 - index] : NULL; }
int pyacl_get_isa(void) { return usable - 1 - active_isa(); }
void pyacl_set_isa(int index) { atomic_store(&active, usable - 1 - index); }
