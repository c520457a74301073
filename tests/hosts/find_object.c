/* For GCC's unwinder in a static program on musl: where the program's tables for unwinding lie. */
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>

/* The unwinder calls these, but names them too weakly for the linker to take them in. */
__attribute__((used)) static void *const needed[] = {pthread_once, pthread_mutex_lock, pthread_mutex_unlock};

struct found_object {
    unsigned long long flags;
    void *start, *end, *link_map, *tables;
};

int _dl_find_object(void *address, struct found_object *found) {
    const ElfW(Phdr) *headers = (const void *)getauxval(AT_PHDR);
    for (unsigned long index = 0; index < getauxval(AT_PHNUM); index++)
        if (headers[index].p_type == PT_GNU_EH_FRAME) {
            *found = (struct found_object){.start = address, .end = address, .tables = (void *)headers[index].p_vaddr};
            return 0;
        }
    return -1;
}
