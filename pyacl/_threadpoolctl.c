// threadpoolctl tells libraries apart by an exported symbol, since many packages have a module named _core.
#include <Python.h>

#include "pyacl.h"

// Unlike set_num_threads, this is forgotten in a forked child.
Py_EXPORTED_SYMBOL void pyacl_limit_threads(int count) { pyacl_set_threads(count); }
