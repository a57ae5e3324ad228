pkg_check_modules(OBJECT_LIBRARIES REQUIRED libelf yaml-0.1 msgpack)
# By name, so that the command links their archives and the library their shared forms.
cruller_add_folder(cruller_isa dw ${OBJECT_LIBRARIES_STATIC_LIBRARIES})
