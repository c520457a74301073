/* A loop that only frees and allocates. Takes the threads, the blocks that each keeps, and the turns of each.
 * Prints the seconds of processor time for a turn. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static size_t kept, turns;

static void *churn(void *unused) {
    char **blocks = calloc(kept, sizeof *blocks);
    uint64_t random = 1;
    for (size_t turn = 0; turn < turns; turn++) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        char **block = &blocks[(random >> 32) * kept >> 32];
        free(*block);
        *block = malloc(8 + (random >> 24 & 255));
        *(volatile char *)*block = 1;
    }
    for (size_t block = 0; block < kept; block++) free(blocks[block]);
    free(blocks);
    return unused;
}

int main(int count, char **arguments) {
    pthread_t threads[64];
    size_t wanted = count == 4 ? strtoul(arguments[1], NULL, 10) : 0;
    if (wanted < 1 || wanted > 64) return 2;
    kept = strtoul(arguments[2], NULL, 10);
    turns = strtoul(arguments[3], NULL, 10);
    clock_t start = clock();
    for (size_t thread = 0; thread < wanted; thread++) pthread_create(&threads[thread], NULL, churn, NULL);
    for (size_t thread = 0; thread < wanted; thread++) pthread_join(threads[thread], NULL);
    printf("figures %g\n", (double)(clock() - start) / CLOCKS_PER_SEC / (double)(turns * wanted));
}
