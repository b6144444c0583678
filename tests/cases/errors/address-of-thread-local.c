_Thread_local int mine;
int *shared = &mine; // error: must be a constant
