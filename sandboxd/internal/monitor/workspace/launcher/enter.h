#ifndef SANDBOXD_LAUNCHER_ENTER_H
#define SANDBOXD_LAUNCHER_ENTER_H

// Returns the path by which a shared library or the loader was found, or NULL past the last.
const char *sbw_library(int index);

#endif
