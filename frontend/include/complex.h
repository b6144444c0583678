/* Refused by name, rather than as a missing header. */
#pragma once

#error _Complex is not supported
