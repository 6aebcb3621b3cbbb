#include "runtime/dispatch.h"
#include "runtime/cpu.h"
#include "runtime/pool.h"

#include <stdatomic.h>

// CMakeLists.txt writes this list: one ISA(name) per instruction set that it compiles, narrowest first.
#define ISA(name) FOR_EACH_FAMILY(DECLARE_INSTALLER, name)
ISA(scalar)
#include "instruction_sets.h"
#undef ISA

enum { MAX_ISAS = 8 };

static Kernels tables[MAX_ISAS];
static const char *names[MAX_ISAS];
static int usable;
static atomic_int active;

static Kernels *add_table(const char *name) {
    Kernels *table = &tables[usable];
    if (usable) {
        *table = table[-1];
        table->narrower = table - 1;
    }
    names[usable++] = name;
    return table;
}

static bool cpu_has_scalar(void) { return true; }

void pyacl_init(void) {
    if (usable)
        return;
#define CALL_INSTALLER(family, isa) INSTALLER_NAME(family, isa)(table);
#define ISA(name)                                                                                                      \
    if (cpu_has_##name()) {                                                                                            \
        Kernels *table = add_table(#name);                                                                             \
        FOR_EACH_FAMILY(CALL_INSTALLER, name)                                                                          \
    }
    ISA(scalar)
#include "instruction_sets.h"
    pyacl_set_isa(0);
    pool_init();
}

const char *pyacl_isa_name(int index) { return index < usable ? names[usable - 1 - index] : NULL; }
int pyacl_get_isa(void) { return atomic_load(&active); }
void pyacl_set_isa(int index) { atomic_store(&active, index); }
const Kernels *active_kernels(void) { return &tables[usable - 1 - pyacl_get_isa()]; }
