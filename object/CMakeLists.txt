pkg_check_modules(OBJECT_LIBRARIES REQUIRED libelf yaml-0.1 msgpack)
# The archives: each shared library costs the command time at start-up.
list(TRANSFORM OBJECT_LIBRARIES_STATIC_LIBRARIES REPLACE "(.+)" "-l:lib\\1.a")
cruller_add_folder(cruller_isa ${OBJECT_LIBRARIES_STATIC_LIBRARIES})
