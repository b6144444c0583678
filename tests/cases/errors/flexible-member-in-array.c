struct label { short code; char text[]; };
struct label labels[] = { { 3, "a long caption" }, { 4 } }; // error: a flexible array member cannot be initialised
