/* The entries of layout.c for objects and their classes. */
MEMBER(PyObject, ob_refcnt), MEMBER(PyObject, ob_type), MEMBER(PyVarObject, ob_size),
SIZE(PyGC_Head), MEMBER(PyGC_Head, _gc_next),

ADDRESS(PyBaseObject_Type), ADDRESS(PyFloat_Type), ADDRESS(PyComplex_Type), ADDRESS(PyUnicode_Type),
ADDRESS(PyLong_Type), ADDRESS(PyBytes_Type), ADDRESS(PyByteArray_Type), ADDRESS(PyTuple_Type),
ADDRESS(PyList_Type), ADDRESS(PyDict_Type), ADDRESS(PySet_Type), ADDRESS(PyFrozenSet_Type),
ADDRESS(PyType_Type), ADDRESS(PyModule_Type), ADDRESS(PyFunction_Type), ADDRESS(PyCell_Type),
ADDRESS(PyMethod_Type),

/* Classes */
SIZE(PyTypeObject), MEMBER(PyTypeObject, tp_name), MEMBER(PyTypeObject, tp_basicsize),
MEMBER(PyTypeObject, tp_itemsize), MEMBER(PyTypeObject, tp_flags), MEMBER(PyTypeObject, tp_traverse),
MEMBER(PyTypeObject, tp_members), MEMBER(PyTypeObject, tp_base), MEMBER(PyTypeObject, tp_dict),
MEMBER(PyTypeObject, tp_dictoffset), MEMBER(PyTypeObject, tp_weaklistoffset), MEMBER(PyTypeObject, tp_subclasses),
MEMBER(PyHeapTypeObject, ht_qualname), MEMBER(PyHeapTypeObject, ht_cached_keys), MEMBER(PyHeapTypeObject, ht_module),
OWNS("type:__bases__", PyTypeObject, tp_bases), OWNS("type:__mro__", PyTypeObject, tp_mro),
OWNS("type:__name__", PyHeapTypeObject, ht_name), OWNS("type:__qualname__", PyHeapTypeObject, ht_qualname),
OWNS("type:__slots__", PyHeapTypeObject, ht_slots), OWNS("type:(module)", PyHeapTypeObject, ht_module),
SIZE(PyMemberDef), MEMBER(PyMemberDef, name), MEMBER(PyMemberDef, type), MEMBER(PyMemberDef, offset),
CONSTANT(T_OBJECT), CONSTANT(T_OBJECT_EX),
CONSTANT(Py_TPFLAGS_HEAPTYPE), CONSTANT(Py_TPFLAGS_TYPE_SUBCLASS), CONSTANT(Py_TPFLAGS_HAVE_GC),
#if SINCE(12)
CONSTANT(Py_TPFLAGS_MANAGED_DICT), CONSTANT(Py_TPFLAGS_PREHEADER), CONSTANT(_Py_TPFLAGS_STATIC_BUILTIN),
#elif SINCE(11)
CONSTANT(Py_TPFLAGS_MANAGED_DICT), NUMBER("Py_TPFLAGS_PREHEADER", Py_TPFLAGS_MANAGED_DICT),
ABSENT("_Py_TPFLAGS_STATIC_BUILTIN"),
#else
ABSENT("Py_TPFLAGS_MANAGED_DICT"), ABSENT("Py_TPFLAGS_PREHEADER"), ABSENT("_Py_TPFLAGS_STATIC_BUILTIN"),
#endif

/* Strings and numbers */
SIZE(PyASCIIObject), SIZE(PyCompactUnicodeObject), MEMBER(PyASCIIObject, state), MEMBER(PyUnicodeObject, data),
MEMBER(PyCompactUnicodeObject, utf8), MEMBER(PyCompactUnicodeObject, utf8_length),
NUMBER("state.compact", STATE_BITS(compact, 1)), NUMBER("state.ascii", STATE_BITS(ascii, 1)),
NUMBER("state.kind", STATE_BITS(kind, 7)),
MEMBER(PyByteArrayObject, ob_alloc), SIZE(PyFloatObject), SIZE(PyLongObject), SIZE(digit),
#if SINCE(12)
MEMBER_AS("PyLongObject.ob_digit", PyLongObject, long_value.ob_digit), CONSTANT(_PyLong_NON_SIZE_BITS),
#else
MEMBER(PyLongObject, ob_digit), ABSENT("_PyLong_NON_SIZE_BITS"),
#endif

/* Containers */
MEMBER(PyTupleObject, ob_item), MEMBER(PyListObject, ob_item), MEMBER(PyListObject, allocated),
MEMBER(PySetObject, mask), MEMBER(PySetObject, table), MEMBER(PySetObject, smalltable),
SIZE(setentry), MEMBER(setentry, key), NUMBER("_PySet_Dummy", (uintptr_t)_PySet_Dummy),
MEMBER(PyDictObject, ma_used), MEMBER(PyDictObject, ma_keys), MEMBER(PyDictObject, ma_values),
#if SINCE(11)
MEMBER_AS("PyDictKeysObject.dk_size", PyDictKeysObject, dk_log2_size), MEMBER(PyDictKeysObject, dk_log2_index_bytes),
MEMBER(PyDictKeysObject, dk_kind), MEMBER(PyDictKeysObject, dk_usable), MEMBER(PyDictKeysObject, dk_nentries),
MEMBER(PyDictKeysObject, dk_indices), MEMBER(PyDictValues, values),
#else
MEMBER_AS("PyDictKeysObject.dk_size", Keys, size), ABSENT("PyDictKeysObject.dk_log2_index_bytes"),
ABSENT("PyDictKeysObject.dk_kind"), MEMBER_AS("PyDictKeysObject.dk_usable", Keys, usable),
MEMBER_AS("PyDictKeysObject.dk_nentries", Keys, count), MEMBER_AS("PyDictKeysObject.dk_indices", Keys, indices),
ABSENT("PyDictValues.values"),
#endif
#if SINCE(13)
CONSTANT(Py_TPFLAGS_INLINE_VALUES),
MEMBER(PyDictValues, capacity), MEMBER(PyDictValues, embedded), MEMBER(PyDictValues, valid),
#else
ABSENT("Py_TPFLAGS_INLINE_VALUES"),
ABSENT("PyDictValues.capacity"), ABSENT("PyDictValues.embedded"), ABSENT("PyDictValues.valid"),
#endif

/* Modules, functions and exceptions. Their other pointers are members that Python code can read. */
MEMBER(PyModuleObject, md_dict), MEMBER(PyModuleObject, md_state), OWNS("module:(name)", PyModuleObject, md_name),
MEMBER(PyFunctionObject, func_code),
OWNS("function:__globals__", PyFunctionObject, func_globals),
OWNS("function:__builtins__", PyFunctionObject, func_builtins),
OWNS("function:__closure__", PyFunctionObject, func_closure),
OWNS("function:__code__", PyFunctionObject, func_code),
OWNS("function:__name__", PyFunctionObject, func_name),
OWNS("function:__qualname__", PyFunctionObject, func_qualname),
OWNS("function:__defaults__", PyFunctionObject, func_defaults),
OWNS("function:__kwdefaults__", PyFunctionObject, func_kwdefaults),
OWNS("function:__annotations__", PyFunctionObject, func_annotations),
#if SINCE(12)
OWNS("function:__type_params__", PyFunctionObject, func_typeparams),
#endif
#if SINCE(14)
OWNS("function:__annotate__", PyFunctionObject, func_annotate),
#endif
OWNS("cell:*", PyCellObject, ob_ref),
OWNS("BaseException:args", PyBaseExceptionObject, args),
OWNS("BaseException:__traceback__", PyBaseExceptionObject, traceback),
OWNS("BaseException:__context__", PyBaseExceptionObject, context),
OWNS("BaseException:__cause__", PyBaseExceptionObject, cause),
OWNS("traceback:tb_next", PyTracebackObject, tb_next),
OWNS("builtin_function_or_method:__self__", PyCFunctionObject, m_self),
