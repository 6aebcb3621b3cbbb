// Copies whose source and output are the same items.
#pragma once

#include "layout/plan.h"

// For a copy that pyacl_copies_in_place accepts, and that has not been simplified. Returns false if memory runs out.
bool copy_in_place(const Copy *copy);
