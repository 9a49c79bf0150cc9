from tfc._runtime.core.base cimport counter_store, monitor_enter, monitor_leave
from tfc._runtime.plan.session cimport Session


cdef Session* newest  # The list is used inside the monitor, which survives a fork.


cdef Session* open_sessions_add(Session* session) noexcept nogil:
    global newest
    if session != NULL:
        monitor_enter()
        session.next_open = newest
        if newest != NULL:
            newest.previous_open = session
        newest = session
        monitor_leave()
    return session


cdef void open_sessions_remove(Session* session) noexcept nogil:
    global newest
    if session == NULL:
        return
    monitor_enter()
    if session.next_open != NULL:
        session.next_open.previous_open = session.previous_open
    if session.previous_open != NULL:
        session.previous_open.next_open = session.next_open
    else:
        newest = session.next_open
    monitor_leave()


cdef void open_sessions_close() noexcept nogil:
    cdef Session* session
    monitor_enter()
    session = newest
    while session != NULL:
        counter_store(&session.engine.is_closed, True)
        session = session.next_open
    monitor_leave()
