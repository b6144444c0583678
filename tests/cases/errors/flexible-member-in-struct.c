struct list { short count; short items[]; };
struct { struct list list; int after; } outer = { { 1, { 2 } } }; // error: a flexible array member cannot be initialised
