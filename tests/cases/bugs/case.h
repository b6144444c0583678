/* A file with one case. */
#include "cases.h"

CASE(the_case);
SUITE(KUNIT_CASE(the_case));
