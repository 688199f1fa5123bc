#ifndef SANDBOXD_LAUNCHER_LIBRARIES_H
#define SANDBOXD_LAUNCHER_LIBRARIES_H

// Returns the path by which a shared library or the loader was found, or NULL past the last.
const char *sbw_library(int index);

#endif
