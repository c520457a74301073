/* The entries of layout.c for code, and for the frames that run it. */
ADDRESS(PyCode_Type), ADDRESS(PyFrame_Type), ADDRESS(PyGen_Type), ADDRESS(PyCoro_Type), ADDRESS(PyAsyncGen_Type),
MEMBER(PyCodeObject, co_filename), MEMBER(PyCodeObject, co_firstlineno), MEMBER(PyCodeObject, co_stacksize),
MEMBER(PyThreadState, next), CONSTANT(FRAME_EXECUTING), CONSTANT(FRAME_CLEARED),
OWNS("frame:f_back", PyFrameObject, f_back), OWNS("frame:f_trace", PyFrameObject, f_trace),
GENERATOR_OWNS("__name__", gi_name), GENERATOR_OWNS("__qualname__", gi_qualname),
GENERATOR_OWNS("(exception)", gi_exc_state.exc_value),

#if SINCE(11)
MEMBER(PyCodeObject, co_qualname), MEMBER(PyCodeObject, co_nlocalsplus), MEMBER(PyCodeObject, co_nfreevars),
MEMBER(PyCodeObject, co_localsplusnames), ABSENT("PyCodeObject.co_cellvars"), ABSENT("PyCodeObject.co_freevars"),
OWNS("code:(variables)", PyCodeObject, co_localsplusnames), OWNS("code:(kinds)", PyCodeObject, co_localspluskinds),
MEMBER(PyGenObject, gi_iframe), MEMBER(PyGenObject, gi_frame_state),
OWNS("async_generator:(finalizer)", PyGenObject, gi_origin_or_finalizer),
MEMBER(PyFrameObject, f_frame), ABSENT("PyFrameObject.f_state"),
MEMBER_AS("frame.f_locals", _PyInterpreterFrame, f_locals), MEMBER_AS("frame.frame_obj", _PyInterpreterFrame, frame_obj),
MEMBER_AS("frame.previous", _PyInterpreterFrame, previous), MEMBER_AS("frame.owner", _PyInterpreterFrame, owner),
MEMBER_AS("frame.localsplus", _PyInterpreterFrame, localsplus),
CONSTANT(FRAME_OWNED_BY_THREAD), CONSTANT(FRAME_OWNED_BY_FRAME_OBJECT),
#else
MEMBER_AS("PyCodeObject.co_qualname", PyCodeObject, co_name), ABSENT("PyCodeObject.co_nlocalsplus"),
ABSENT("PyCodeObject.co_nfreevars"), MEMBER_AS("PyCodeObject.co_localsplusnames", PyCodeObject, co_varnames),
MEMBER(PyCodeObject, co_cellvars), MEMBER(PyCodeObject, co_freevars),
ABSENT("PyGenObject.gi_iframe"), ABSENT("PyGenObject.gi_frame_state"),
GENERATOR_OWNS("(exception type)", gi_exc_state.exc_type), GENERATOR_OWNS("(traceback)", gi_exc_state.exc_traceback),
OWNS("async_generator:(finalizer)", PyAsyncGenObject, ag_finalizer),
ABSENT("PyFrameObject.f_frame"), MEMBER(PyFrameObject, f_state),
OWNS("frame:f_code", PyFrameObject, f_code), OWNS("frame:f_locals", PyFrameObject, f_locals),
OWNS("frame:f_globals", PyFrameObject, f_globals), OWNS("frame:f_builtins", PyFrameObject, f_builtins),
ABSENT("frame.f_locals"), ABSENT("frame.frame_obj"), MEMBER_AS("frame.previous", PyFrameObject, f_back),
ABSENT("frame.owner"), MEMBER_AS("frame.localsplus", PyFrameObject, f_localsplus),
ABSENT("FRAME_OWNED_BY_THREAD"), ABSENT("FRAME_OWNED_BY_FRAME_OBJECT"),
#endif

#if SINCE(12)
ABSENT("PyGenObject.gi_code"), MEMBER_AS("frame.function", _PyInterpreterFrame, f_funcobj),
#else
MEMBER(PyGenObject, gi_code), GENERATOR_OWNS("(code)", gi_code),
#endif

#if SINCE(13)
MEMBER_AS("frame.code", _PyInterpreterFrame, f_executable),
OWNS("frame:(more locals)", PyFrameObject, f_extra_locals), OWNS("frame:(copy of locals)", PyFrameObject, f_locals_cache),
MEMBER_AS("PyThreadState.frame", PyThreadState, current_frame), ABSENT("_PyCFrame.current_frame"),
#elif SINCE(11)
MEMBER_AS("frame.code", _PyInterpreterFrame, f_code),
MEMBER_AS("PyThreadState.frame", PyThreadState, cframe), MEMBER(_PyCFrame, current_frame),
#else
MEMBER_AS("frame.code", PyFrameObject, f_code), MEMBER(PyThreadState, frame), ABSENT("_PyCFrame.current_frame"),
#endif

#if SINCE(14)
MEMBER_AS("frame.top", _PyInterpreterFrame, stackpointer), NUMBER("Py_TAG_BITS", Py_INT_TAG),
OWNS("frame:(old locals)", PyFrameObject, f_overwritten_fast_locals),
#elif SINCE(11)
MEMBER_AS("frame.top", _PyInterpreterFrame, stacktop), ABSENT("Py_TAG_BITS"),
#else
MEMBER_AS("frame.top", PyFrameObject, f_stackdepth), ABSENT("Py_TAG_BITS"), ABSENT("frame.function"),
#endif
#if PY_MINOR_VERSION == 11
MEMBER_AS("frame.function", _PyInterpreterFrame, f_func),
#endif
