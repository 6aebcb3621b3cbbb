#include "base/routes.h"
#include "api/runtime.h"

#include <stdatomic.h>

enum { MOST_ROUTES = 128 };

bool routes_are_watched;
static const char *forced_routes, *avoided_routes;
static const char *_Atomic taken_routes[MOST_ROUTES + 1];

void pyacl_watch_routes(const char *forced, const char *avoided) {
    forced_routes = forced;
    avoided_routes = avoided;
    for (int i = 0; i < MOST_ROUTES; i++)
        atomic_store(&taken_routes[i], NULL);
    routes_are_watched = true;
}

void pyacl_stop_watching_routes(void) { routes_are_watched = false; }

const char *pyacl_route_taken(int index) { return atomic_load(&taken_routes[index]); }

static bool is_listed(const char *name, const char *list) {
    const char *const first_name = list + 1;
    if (*first_name == ' ')
        return false;
    for (const char *found = strstr(list, name); found; found = strstr(found + 1, name))
        if (found[-1] == ' ' && found[strlen(name)] == ' ')
            return true;
    return false;
}

RouteWish look_up_wish(const char *name) {
    if (is_listed(name, forced_routes))
        return ROUTE_FORCED;
    return is_listed(name, avoided_routes) ? ROUTE_AVOIDED : ROUTE_FREE;
}

void record_route(const char *name) {
    for (int i = 0; i < MOST_ROUTES; i++) {
        const char *occupant = atomic_load(&taken_routes[i]);
        const bool was_free = !occupant && atomic_compare_exchange_strong(&taken_routes[i], &occupant, name);
        if (was_free || occupant == name)
            return;
    }
}
