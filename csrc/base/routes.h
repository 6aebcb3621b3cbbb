// A route is one of several ways to do a piece of work that give the same bytes. Each has a name, "folder.route", by
// which tests see and steer it. Unless a test is watching, these functions cost one load.
#pragma once

#include "base/base.h"

typedef enum { ROUTE_FREE, ROUTE_FORCED, ROUTE_AVOIDED } RouteWish;

extern bool routes_are_watched;
RouteWish look_up_wish(const char *name);
void record_route(const char *name);

// What a test wants of a route.
INLINE RouteWish route_wish(const char *name) { return routes_are_watched ? look_up_wish(name) : ROUTE_FREE; }

// Reports a route that is taken. The name must be a literal.
INLINE void note_route(const char *name) {
    if (routes_are_watched)
        record_route(name);
}

// Whether to take a route that applies: `preferred`, unless a test says otherwise. It reports the route if so.
INLINE bool take_route(const char *name, bool preferred) {
    if (!routes_are_watched)
        return preferred;
    const RouteWish wish = look_up_wish(name);
    const bool taken = wish == ROUTE_FREE ? preferred : wish == ROUTE_FORCED;
    if (taken)
        record_route(name);
    return taken;
}
