// Lists the shared libraries that a launcher has loaded, which Go cannot do.
#define _GNU_SOURCE
#include <link.h>
#include <stddef.h>

#include "libraries.h"

struct search {
	int skip;
	const char *path;
};

static int next_library(struct dl_phdr_info *library, size_t size, void *data)
{
	(void)size;
	struct search *search = data;
	// The program has no name here, and the vDSO no path.
	if (library->dlpi_name[0] != '/' || search->skip-- > 0)
		return 0;
	search->path = library->dlpi_name;
	return 1;
}

const char *sbw_library(int index)
{
	struct search search = {.skip = index};
	dl_iterate_phdr(next_library, &search);
	return search.path;
}
