/* Names and source locations: from the tables that -finfo-table-map makes, and else from the program's symbols. */
#include "shim.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if HAS_PAUSE_AND_IPE

/* lookupIPE came to fill in its caller's entry, and did so in a minor release. */
static bool look_up(const StgInfoTable *info, InfoProvEnt *out) {
    typedef bool (*filling)(const StgInfoTable *, InfoProvEnt *);
    typedef InfoProvEnt *(*returning)(const StgInfoTable *);
    void (*volatile lookup)(void) = (void (*)(void))lookupIPE;
    if (_Generic(&lookupIPE, filling: true, default: false))
        return ((filling)lookup)(info, out);
    const InfoProvEnt *found = ((returning)lookup)(info);
    if (found)
        *out = *found;
    return found != NULL;
}

/* The first lookup fills a table that others would read without a lock. The lock holds the id of
 * its process: a child that was forked in the middle of a lookup would wait for ever, and so gives up. */
static bool look_up_alone(const StgInfoTable *info, InfoProvEnt *out) {
    static _Atomic pid_t lock;
    const pid_t self = getpid();
    for (pid_t holder = 0; !atomic_compare_exchange_strong(&lock, &holder, self); holder = 0) {
        if (holder != self)
            return false;
        usleep(50);
    }
    bool is_found = look_up(info, out);
    lock = 0;
    return is_found;
}

static bool locate(const void *info, const char **file, size_t *file_length, uint32_t *line) {
    InfoProvEnt entry;
    if (!look_up_alone(info, &entry))
        return false;
#if __GLASGOW_HASKELL__ >= 906
    const char *span = entry.prov.src_span;
    *file = entry.prov.src_file;
    *file_length = strlen(*file);
#else
    const char *span = *file = entry.prov.srcloc;
    while (*span && !(span[0] == ':' && span[1] && strchr("(0123456789", span[1])))
        span++;
    *file_length = (size_t)(span - *file);
#endif
    /* A span is 12:5-20 or (12,5)-(13,8). */
    *line = (uint32_t)strtoul(span + strspn(span, ":("), NULL, 10);
    return *file_length > 0 && *line > 0;
}

#endif

char *heapwalk_hs_enable_locations(heapwalk_walker *walker) {
    heapwalk_status status = heapwalk_ghc_name_code(walker);
#if HAS_PAUSE_AND_IPE
    if (status == HEAPWALK_OK)
        status = heapwalk_ghc_set_locator(walker, locate);
#endif
    return heapwalk_hs_outcome(status);
}
