/* The handles of snapshots in the background, and of schedules. */
#include "stubs.h"

/* The fields of Stubs.plan. */
enum { PATH, NAME, DEADLINE, KEEP, SIGNAL, EVERY, MEMORY_LIMIT };

/* It borrows the texts, so nothing may allocate while it is used. */
heapwalk_plan heapwalk_ml_plan(value plan) {
    return (heapwalk_plan){
        HEAPWALK_PLAN(String_val(Field(plan, PATH))),
        .name = String_val(Field(plan, NAME)),
        .deadline_milliseconds = (uint64_t)Long_val(Field(plan, DEADLINE)),
        .keep = (uint32_t)Long_val(Field(plan, KEEP)),
        .signal = caml_convert_signal_number(Int_val(Field(plan, SIGNAL))),
        .every_milliseconds = (uint64_t)Long_val(Field(plan, EVERY)),
        .memory_limit = (uint64_t)Long_val(Field(plan, MEMORY_LIMIT)),
    };
}

void heapwalk_ml_must_snapshot(heapwalk_status status) {
    if (status == HEAPWALK_BAD_FILE)
        caml_raise_sys_error(caml_copy_string(heapwalk_last_error()));
    if (status == HEAPWALK_BAD_ARGUMENT)
        caml_invalid_argument_value(caml_alloc_sprintf("Heapwalk: %s", heapwalk_last_error()));
    heapwalk_ml_must(status);
}

#define HANDLE(block) (*(void **)Data_custom_val(block))

static value handle_of(struct custom_operations *operations, void *handle) {
    value block = caml_alloc_custom(operations, sizeof handle, 0, 1);
    HANDLE(block) = handle;
    return block;
}

static void free_background(value background) {
    heapwalk_background_free(HANDLE(background));
}

value heapwalk_ml_background(heapwalk_background *background) {
    static struct custom_operations operations = {.identifier = "heapwalk.background", .finalize = free_background};
    return handle_of(&operations, background);
}

value heapwalk_ml_wait(value background) {
    CAMLparam1(background);
    const heapwalk_background *handle = HANDLE(background);
    caml_enter_blocking_section();
    heapwalk_status status = heapwalk_background_wait(handle);
    caml_leave_blocking_section();
    heapwalk_ml_must_snapshot(status);
    CAMLreturn(Val_unit);
}

value heapwalk_ml_is_finished(value background) {
    bool is_finished;
    heapwalk_ml_must(heapwalk_background_is_finished(HANDLE(background), &is_finished));
    return Val_bool(is_finished);
}

static void free_schedule(value schedule) {
    heapwalk_schedule_free(HANDLE(schedule));
}

value heapwalk_ml_schedule(value given) {
    static struct custom_operations operations = {.identifier = "heapwalk.schedule", .finalize = free_schedule};
    heapwalk_plan plan = heapwalk_ml_plan(given);
    heapwalk_schedule *schedule;
    heapwalk_ml_must_snapshot(heapwalk_schedule_new(&plan, &schedule));
    return handle_of(&operations, schedule);
}

value heapwalk_ml_is_due(value schedule) {
    bool is_due;
    heapwalk_ml_must(heapwalk_schedule_wait(HANDLE(schedule), 0, &is_due));
    return Val_bool(is_due);
}
