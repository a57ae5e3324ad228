cruller_add_folder(Threads::Threads m)
