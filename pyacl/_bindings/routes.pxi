# The hook through which tests and benchmarks see and steer the routes of a call.

def _routes_of(call, forced=(), avoided=()):
    """Return the result of `call()`, and the set of routes that it took. No other call may be running."""
    cdef bytes wanted = f" {' '.join(forced)} ".encode(), unwanted = f" {' '.join(avoided)} ".encode()
    c.pyacl_watch_routes(wanted, unwanted)
    try:
        result = call()
    finally:
        c.pyacl_stop_watching_routes()
    taken = []
    while c.pyacl_route_taken(len(taken)):
        taken.append(c.pyacl_route_taken(len(taken)).decode())
    return result, set(taken)
