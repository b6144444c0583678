_Atomic struct { char c[3]; } odd; // error: no value of 1, 2, 4 or 8 bytes
