/* Stops every domain, as a collection does, so that their stacks and samples can be read. */
#include "stubs.h"

static void add_own(struct survey *survey) {
    if (survey->wants_roots)
        heapwalk_ml_add_own_roots(survey);
    if (survey->wants_samples)
        heapwalk_ml_add_own_samples(survey);
}

/* The stub's own arguments keep nothing alive. */
static void add_those_of_caller(struct survey *survey) {
    struct caml__roots_block *own = Caml_state->local_roots;
    Caml_state->local_roots = survey->callers_roots;
    add_own(survey);
    Caml_state->local_roots = own;
    if (survey->wants_roots)
        heapwalk_ml_add_shared_roots(survey);
}

#if OCAML_VERSION < 50000

void heapwalk_ml_survey(struct survey *survey, void (*work)(struct survey *)) {
    add_those_of_caller(survey);
    work(survey);
}

#else

#include <caml/domain.h>
#include <pthread.h>

struct pause {
    struct survey *survey;
    void (*work)(struct survey *);
    caml_domain_state *caller;
    int arrivals;
};

/* These outlive a pause, whose caller may return before the others wake. The runtime allows one pause at a time. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static uint64_t finished_pauses;

static void take_part(caml_domain_state *domain, void *data, int count, caml_domain_state **domains) {
    (void)domains;
    struct pause *pause = data;
    pthread_mutex_lock(&lock);
    pause->arrivals++;
    if (domain == pause->caller) {
        while (pause->arrivals < count)
            pthread_cond_wait(&changed, &lock);
        add_those_of_caller(pause->survey);
        pause->work(pause->survey);
        finished_pauses++;
        pthread_cond_broadcast(&changed);
    } else {
        add_own(pause->survey);
        pthread_cond_broadcast(&changed);
        for (uint64_t before = finished_pauses; finished_pauses == before;)
            pthread_cond_wait(&changed, &lock);
    }
    pthread_mutex_unlock(&lock);
}

void heapwalk_ml_survey(struct survey *survey, void (*work)(struct survey *)) {
    struct pause pause = {survey, work, Caml_state, 0};
    /* If another domain was first, this one takes part in its collection and tries again. */
    while (!caml_try_run_on_all_domains(take_part, &pause, NULL))
        continue;
}

#endif
